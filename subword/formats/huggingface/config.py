"""The settings that transformers keeps beside a tokenizer, and what they do to a Record."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from subword._util.checks import MAX_INT32, check_bool
from subword._util.documents import read_json
from subword.text.added_tokens import AddedToken
from subword.text.normalizing import CLEAN, IDEOGRAPHS, STRIP_ACCENTS, SWITCHES, steps_for
from subword.text.splitting import Splitting
from subword.text.template import Template

from .carried import carried_settings, carry, read_files
from .record import Json, MergeModel, Record, Unsupported, WordPieceModel, cannot_write, reading
from .template import bert_template, roberta_template
from .tokenizer_json import read_added_token, with_added_tokens, write_added_token

#: Where we keep what the format has no place for. transformers passes it by.
OWN_KEY = "subword"
GENERIC_CLASS = "PreTrainedTokenizerFast"

# A family is the classes of transformers that build the same tokenizer from a vocabulary. They
# are listed by the name of the class or of the model type, in lower case and without separators.
_FAMILIES = {
    name: family
    for family, names in {
        "bert": """align bark bert blip bros chineseclip convbert distilbert dpr dprcontextencoder
            dprquestionencoder dprreader electra ernie flava git layoutlm lxmert megatronbert
            mobilebert nezha nomicbert qdqbert realm retribert squeezebert vilt visualbert""",
        "mpnet": "mpnet",
        "roberta": """bart bridgetower clap data2vectext ibert led longformer mega mra mvp roberta
            robertaprelayernorm""",
        "gpt2": "codegen gpt2 gptbigcode gptj gptneo opt phi starcoder2",
        "whisper": "whisper",
        "t5": "longt5 mt5 switchtransformers t5 umt5",
        "xlmroberta": "xlmroberta xlmrobertaxl xmod",
        "albert": "albert",
        "llama": "llama mistral mixtral",
        "generic": "pretrained tokenizersbackend",
    }.items()
    for name in names.split()
}
# The class that stands for a family, where only config.json's model type tells it.
_CLASSES = {
    "mpnet": "MPNetTokenizer",
    "roberta": "RobertaTokenizer",
    "gpt2": "GPT2Tokenizer",
    "whisper": "WhisperTokenizer",
}
_ANGLED = {
    "bos": "<s>",
    "eos": "</s>",
    "cls": "<s>",
    "sep": "</s>",
    "pad": "<pad>",
    "mask": "<mask>",
}
_DEFAULT_ROLES = {
    "bert": {role: f"[{role.upper()}]" for role in ("unk", "pad", "cls", "sep", "mask")},
    "mpnet": {"unk": "[UNK]", **_ANGLED},
    "roberta": {"unk": "<unk>", **_ANGLED},
    "gpt2": dict.fromkeys(("unk", "bos", "eos"), "<|endoftext|>"),
    "t5": {"unk": "<unk>", "eos": "</s>", "pad": "<pad>"},
    "xlmroberta": {"unk": "<unk>", **_ANGLED},
    "albert": {"unk": "<unk>", "pad": "<pad>", "mask": "[MASK]"}
    | dict.fromkeys(("bos", "cls"), "[CLS]")
    | dict.fromkeys(("eos", "sep"), "[SEP]"),
    "llama": {"unk": "<unk>", "bos": "<s>", "eos": "</s>"},
}
# These split words with a dictionary, in Python, whatever their tokenizer.json says.
_SEGMENTING_CLASSES = ("bertjapanese", "roformer", "cpm")
# The only BPE classes whose models take token types.
_TYPED_BPE_CLASSES = ("deberta", "markuplm")
_TOKEN_LISTS = ("additional_special_tokens", "extra_special_tokens")


@dataclass(frozen=True)
class Config:
    """tokenizer_config.json, with the older files that add to it."""

    settings: Json = field(default_factory=dict)
    #: added_tokens.json.
    added_ids: Json = field(default_factory=dict)
    #: The tokenizer class that is named, or else the model type.
    name: str | None = None
    #: Those that the caller names, besides the files'.
    special_tokens: tuple[str, ...] = ()
    #: The text of the chat templates and the like, by file name.
    files: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def read(cls, folder: Path) -> Config:
        def optional(name: str) -> Json:
            return read_json(folder / name) if (folder / name).is_file() else {}

        settings, model, added_ids = optional("tokenizer_config.json"), optional("config.json"), {}
        if "added_tokens_decoder" not in settings:
            older = optional("special_tokens_map.json")
            if isinstance(listed := settings.get("extra_special_tokens"), list):
                with reading(folder / "special_tokens_map.json"):
                    more = older.get("extra_special_tokens") or []
                    older["extra_special_tokens"] = listed + [t for t in more if t not in listed]
            settings |= older
            added_ids = optional("added_tokens.json")
        if name := settings.get("tokenizer_class") or model.get("tokenizer_class"):
            settings["tokenizer_class"] = name
        config = cls(settings, added_ids, name or model.get("model_type"), files=read_files(folder))
        with reading(folder / "tokenizer_config.json"):
            config._refuse_what_we_lack()
        return config

    @property
    def family(self) -> str | None:
        return _FAMILIES.get(self.plain_name)

    @property
    def plain_name(self) -> str:
        name = (self.name or "").removesuffix("Fast").removesuffix("Tokenizer")
        return name.lower().replace("-", "").replace("_", "")

    def _refuse_what_we_lack(self) -> None:
        settings = self.settings
        if self.plain_name in _SEGMENTING_CLASSES:
            raise Unsupported(f"the tokenizer class {self.name}")
        own_code = settings.get("auto_map") or {}
        if isinstance(own_code, list) or "AutoTokenizer" in own_code:
            raise Unsupported("a tokenizer with its own code (auto_map)")
        for name, usual in (("do_basic_tokenize", True), ("split_special_tokens", False)):
            if settings.get(name) not in (usual, None):
                raise Unsupported(f"{name}={settings[name]!r}")
        if settings.get("errors", "replace") != "replace":
            raise Unsupported(f"errors={settings['errors']!r}")


def apply_config(
    record: Record, ids: Mapping[str, int], config: Config, family: str | None, *, bare: bool
) -> Record:
    """What transformers would make of the record. A `bare` one came from a vocabulary alone."""
    settings = config.settings
    # A family's usual special tokens count only if the vocabulary has them.
    usual = {
        role: text for role, text in _DEFAULT_ROLES.get(family or "", {}).items() if text in ids
    }
    named = usual | {
        key.removesuffix("_token"): value
        for key, value in settings.items()
        if key.endswith("_token") and not isinstance(value, bool)
    }
    named = {role: value for role, value in named.items() if isinstance(value, str | dict)}
    record = _register_tokens(record, config, named, family, ids)
    ids = {token.text: token.id for token in record.added}
    roles = {role: ids[_text_of(value)] for role, value in named.items()}
    if kept_whole := set(settings.get("never_split") or ()) - set(ids):
        raise Unsupported(f"never_split={sorted(kept_whole)[:3]!r}")
    record = replace(record, splitting=_splitting(record, settings, family))
    template = _layout(record, settings, roles, family, bare)
    limit = settings.get("model_max_length", settings.get("max_len"))
    template = replace(
        template,
        # transformers writes 1e30 for no limit.
        max_length=int(limit) if limit and 0 < limit <= MAX_INT32 else None,
        padding_side=settings.get("padding_side", template.padding_side),
        truncation_side=settings.get("truncation_side", template.truncation_side),
        token_types=_takes_token_types(record, config, family, template),
        roles=tuple(sorted((role, _text_of(value)) for role, value in named.items())),
    )
    own, model = settings.get(OWN_KEY, {}), record.model
    if isinstance(model, MergeModel) and model.marker:
        model = replace(model, marker=own.get("end_of_word", model.marker))
    unk_token = record.unk_token
    if isinstance(model, WordPieceModel) and "unk" in roles and (bare or family in _DEFAULT_ROLES):
        unk_token = _text_of(named["unk"])
    record = replace(
        record,
        model=model,
        template=template,
        unk_token=unk_token,
        pad_token=_text_of(named["pad"]) if "pad" in named else record.pad_token,
        slots={int(id): number for id, number in own.get("slots", {}).items()},
    )
    tidied = isinstance(model, WordPieceModel) and settings.get("clean_up_tokenization_spaces")
    carried = carry(
        record,
        settings,
        files=config.files,
        usual_class=_CLASSES.get(config.family or ""),
        decoding="whisper" if family == "whisper" else "clean-up" if tidied else None,
    )
    return replace(record, carried=carried)


def write_config(record: Record, *, typed_model: bool = False) -> Json:
    """tokenizer_config.json, for AutoTokenizer in transformers 4 and 5.

    With `typed_model`, a config.json beside it will tell the class.
    """
    template, splitting, model = record.template, record.splitting, record.model
    config: Json = {
        "clean_up_tokenization_spaces": False,
        **_with_class(record, carried_settings(record), typed_model),
        **write_roles(record),
        "padding_side": template.padding_side,
        "truncation_side": template.truncation_side,
        "added_tokens_decoder": {str(token.id): write_added_token(token) for token in record.added},
    }
    if template.max_length:
        config["model_max_length"] = template.max_length
    if splitting.rule == "bert":
        config["do_lower_case"] = splitting.lowercase
        config["strip_accents"] = STRIP_ACCENTS in splitting.normalizer
        config["tokenize_chinese_chars"] = IDEOGRAPHS in splitting.normalizer
    own: Json = {"slots": {str(id): n for id, n in record.slots.items()}} if record.slots else {}
    if isinstance(model, MergeModel):
        if model.byte_level:
            config["add_prefix_space"] = splitting.prefix_space
        if model.marker:
            own["end_of_word"] = model.marker
    return config | ({OWN_KEY: own} if own else {})


def _with_class(record: Record, settings: Json, typed_model: bool) -> Json:
    """The model's own class stays, and knows its inputs, unless it would change a result."""
    template, model = record.template, record.model
    named, usual = settings.get("tokenizer_class"), record.carried.get("usual_class")
    if isinstance(model, MergeModel) and (
        model.respelled or (model.ignore_merges and record.slots)
    ):
        # In transformers 5, only the generic class uses tokenizer.json's decoder and look-up.
        if usual == _CLASSES["whisper"] and model.respelled:
            word = next(iter(model.respelled))
            raise cannot_write(f"Whisper's class would garble the added {word!r} in decoding")
        chosen = GENERIC_CLASS
    elif named or typed_model:
        return settings
    elif usual == _CLASSES["mpnet"] or (usual and is_plain_gpt2(record)):
        chosen = usual
    else:
        chosen = "BertTokenizer" if is_plain_bert(record) else GENERIC_CLASS
    typed = any(token_type for _, token_type in template.single + template.pair)
    types = ["token_type_ids"] if template.token_types and template.ids and typed else []
    inputs = ["input_ids", *types, "attention_mask"]
    return {"model_input_names": inputs, **settings, "tokenizer_class": chosen}


def write_roles(record: Record) -> Json:
    """Which token pads, masks, ends a text and so on."""
    tokens = {f"{role}_token": token for role, token in record.template.roles}
    known = {"unk_token": record.unk_token, "pad_token": record.pad_token}
    return tokens | {key: token for key, token in known.items() if token is not None}


def is_plain_bert(record: Record) -> bool:
    """Whether BertTokenizer, which takes only the vocabulary and the casing, would rebuild it."""
    roles, template = dict(record.template.roles), record.template
    if record.model != WordPieceModel() or not {"cls", "sep", "mask"} <= set(roles):
        return False
    bert = bert_template(*(record.tokens.index(roles[role]) for role in ("cls", "sep")))
    steps = tuple(step for step in SWITCHES if step == CLEAN or step in record.splitting.normalizer)
    return (
        record.pad_token is not None
        and (template.single, template.pair, template.trim_offsets)
        == (bert.single, bert.pair, False)
        and record.splitting == Splitting("bert", steps)
    )


def is_plain_gpt2(record: Record) -> bool:
    """Whether GPT2Tokenizer, which takes only the vocabulary and the merges, would cut alike."""
    model, splitting = record.model, replace(record.splitting, prefix_space=False)
    is_bytes = isinstance(model, MergeModel) and model.byte_level and not model.ignore_merges
    return is_bytes and splitting == Splitting("gpt2")


def _register_tokens(
    record: Record, config: Config, named: Json, family: str | None, ids: Mapping[str, int]
) -> Record:
    settings = config.settings
    specials = list(named.values())
    for key in _TOKEN_LISTS:
        others = settings.get(key) or []
        specials += others.values() if isinstance(others, dict) else others
    specials += config.special_tokens
    special_texts = set(map(_text_of, specials))
    known = {token.text: token for token in record.added}
    listed = [
        read_added_token(id, {"content": text}, special=text in special_texts)
        for text, id in config.added_ids.items()
        if text not in known
    ]
    for id, entry in settings.get("added_tokens_decoder", {}).items():
        listed.append(read_added_token(int(id), entry))
    known |= {token.text: token for token in listed}
    next_id = max([len(record.tokens), *(token.id + 1 for token in listed)])
    for value in specials:
        text = _text_of(value)
        if text in known:
            token: AddedToken = replace(known[text], special=True)
        else:
            entry = value if isinstance(value, dict) else {"content": text}
            if family == "mpnet" and value == named.get("mask"):
                entry = {"lstrip": True, **entry}
            token = read_added_token(ids.get(text, next_id), entry, special=True)
            next_id += text not in ids
        known[text] = token
    return with_added_tokens(record, known.values(), ids)


def _takes_token_types(
    record: Record, config: Config, family: str | None, template: Template
) -> bool:
    if "model_input_names" in config.settings:
        return "token_type_ids" in config.settings["model_input_names"]
    if family is None and config.name and isinstance(record.model, MergeModel):
        return config.plain_name in _TYPED_BPE_CLASSES
    if family in (None, "albert"):
        return bool(template.ids) and any(token_type for _, token_type in template.pair)
    return family == "bert" and not (config.name or "").startswith("DistilBert")


def _text_of(token: Any) -> str:
    return token["content"] if isinstance(token, dict) else token


def _splitting(record: Record, settings: Json, family: str | None) -> Splitting:
    splitting, model = record.splitting, record.model
    # The generic class takes tokenizer.json as it is.
    if family == "generic":
        return splitting
    if isinstance(model, MergeModel) and model.byte_level:
        if splitting.patterns or splitting.rule != "gpt2":
            return splitting
        prefix_space = settings.get("add_prefix_space")
        return splitting if prefix_space is None else replace(splitting, prefix_space=prefix_space)
    if splitting.rule != "bert" or CLEAN not in splitting.normalizer:
        return splitting
    lowercase, strip = settings.get("do_lower_case"), settings.get("strip_accents")
    switches = {step.name: step in splitting.normalizer for step in SWITCHES}
    if lowercase is not None:
        switches["lowercase"] = switches["strip_accents"] = check_bool("do_lower_case", lowercase)
    if strip is not None:
        switches["strip_accents"] = strip
    switches["ideographs"] = settings.get("tokenize_chinese_chars", switches["ideographs"])
    if all(switches[step.name] == (step in splitting.normalizer) for step in SWITCHES):
        return splitting
    forms = splitting.without(*SWITCHES).normalizer
    return replace(splitting, normalizer=forms + steps_for(None, **switches))


def _layout(
    record: Record, settings: Json, roles: dict[str, int], family: str | None, bare: bool
) -> Template:
    template = record.template
    if {"cls", "sep"} <= set(roles):
        if family == "bert" and not template.ids:
            layout = bert_template(roles["cls"], roles["sep"])
            return replace(template, single=layout.single, pair=layout.pair)
        if family in ("roberta", "mpnet"):
            layout = roberta_template(
                roles["cls"],
                roles["sep"],
                trim=settings.get("trim_offsets", template.trim_offsets or not template.ids),
                prefix_space=record.splitting.prefix_space,
            )
            sides = (template.padding_side, template.truncation_side)
            return replace(layout, padding_side=sides[0], truncation_side=sides[1])
    # With a tokenizer.json, that file's template wins over these two settings.
    before = [roles["bos"]] if bare and settings.get("add_bos_token") else []
    after = [roles["eos"]] if bare and settings.get("add_eos_token") else []
    if not before + after:
        return template
    first: list[int | str] = [*before, "A", *after]
    second: list[int | str] = [*before, "B", *after]
    single = tuple((item, 0) for item in first)
    return replace(template, single=single, pair=(*single, *((item, 1) for item in second)))
