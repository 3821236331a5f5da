"""A model's folder: which of its files make the tokenizer, and writing them all."""

import re
from collections import ChainMap
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from subword._util.documents import format_json, inconsistencies, read_json
from subword.errors import FormatError, MissingFileError, SettingError, warn
from subword.text.normalizing import CLEAN, IDEOGRAPHS, LOWERCASE, STRIP_ACCENTS, Step
from subword.text.splitting import Splitting
from subword.text.template import Template

from .carried import carried_files, carried_sections
from .config import (
    GENERIC_CLASS,
    Config,
    apply_config,
    is_plain_bert,
    is_plain_gpt2,
    write_config,
    write_roles,
)
from .copies import check_copies
from .hub import TOKENIZER_FILES
from .record import Json, MergeModel, Record, Unsupported, WordPieceModel, reading
from .tokenizer_json import (
    ids_by_token,
    model_tokens,
    read_document,
    read_merges,
    tokens_by_id,
    write_document,
)
from .vocab_txt import format_vocab_txt, read_merges_txt, read_vocab_txt

# The two files of a byte-level model, as Hugging Face and as GPT-2's release name them.
_PAIRED_FILES = (("vocab.json", "merges.txt"), ("encoder.json", "vocab.bpe"))
_SENTENCEPIECE_FILES = ("tokenizer.model", "spiece.model", "sentencepiece.bpe.model")

_ROLES = ("unk", "pad", "cls", "sep", "mask")
_BRACKETED = re.compile(r"\[.+\]|<.+>")


def main_file(folder: Path, shown_as: str) -> Path:
    """The file that a folder's tokenizer is read from."""
    for name in ("tokenizer.json", "vocab.txt", *(vocab for vocab, _ in _PAIRED_FILES)):
        if (folder / name).exists():
            return folder / name
    for name in _SENTENCEPIECE_FILES:
        if (folder / name).exists():
            if not (config := Config.read(folder)).name:
                return folder / name
            raise FormatError(
                f"{shown_as} has {name} but no tokenizer.json, and {config.name} may number its "
                "pieces otherwise; save it again with transformers, or for SentencePiece's own "
                "ids name that file"
            )
    raise MissingFileError(
        f"{shown_as} has no tokenizer.json, no vocab.txt, and no vocab.json with merges.txt; name "
        "the tokenizer's file, or a model with a WordPiece, BPE or Unigram tokenizer"
    )


def paired_files(path: Path) -> tuple[Path, Path] | None:
    """The vocabulary and the merges, if `path` is named as one of the two."""
    for names in _PAIRED_FILES:
        for name in names:
            if path.name.endswith(name):
                vocab, merges = (path.with_name(path.name.removesuffix(name) + n) for n in names)
                return vocab, merges
    return None


def read_tokenizer_json(path: Path, document: Json) -> Record:
    with reading(path):
        record, own_ids = read_document(document)
    config = _config_beside(path)
    with reading(path.with_name("tokenizer_config.json") if config.settings else path):
        ids = ChainMap({token.text: token.id for token in record.added}, own_ids)  # type: ignore[arg-type]
        record = apply_config(record, ids, config, config.family, bare=False)
    if path.name == "tokenizer.json":
        check_copies(path, document["model"], record)
    return record


def read_wordpiece_vocab(
    path: Path, *, lowercase: bool | None = None, special_tokens: Sequence[str] = ()
) -> Record:
    """`lowercase` wins over the settings beside the file. With neither, the tokens tell."""
    config = _config_beside(path)
    _refuse_other_classes(path, config, ("bert", "mpnet", "generic"))
    tokens = read_vocab_txt(path)
    for token in special_tokens:
        if token not in tokens:
            raise SettingError(f"the special token {token!r} is not in {path}; check its spelling")
    config = _with_special_tokens(config, special_tokens)
    settings = dict(config.settings)
    if lowercase is not None and lowercase != settings.get("do_lower_case"):
        settings["do_lower_case"] = None
    if settings.get("do_lower_case") is None:
        if lowercase is None:
            lowercase = _made_with(LOWERCASE, tokens, path, "lower-cased")
        settings["do_lower_case"] = lowercase
        if lowercase and settings.get("strip_accents") is None:
            settings["strip_accents"] = _made_with(
                STRIP_ACCENTS, tokens, path, "stripped of accents"
            )
    record = Record(
        model=WordPieceModel(),
        tokens=tokens,
        splitting=Splitting("bert", (CLEAN, IDEOGRAPHS)),
        added=(),
        template=Template(),
        unk_token="[UNK]",
    )
    family = "mpnet" if config.family == "mpnet" else "bert"
    with reading(path):
        config = replace(config, settings=settings)
        record = apply_config(record, ids_by_token(tokens), config, family, bare=True)
    if record.unk_token not in tokens:
        raise FormatError(
            f"{path} has no line {record.unk_token}, which WordPiece needs for unknown words; add "
            "it, or if this is not a vocab.txt, name its format"
        )
    return record


def read_vocab_and_merges(
    vocab_path: Path, merges_path: Path, *, special_tokens: Sequence[str] = ()
) -> Record:
    config = _config_beside(vocab_path)
    _refuse_other_classes(vocab_path, config, ("gpt2", "roberta"))
    ids = read_json(vocab_path)
    if not merges_path.exists():
        raise MissingFileError(
            f"{vocab_path} has no {merges_path.name} beside it; a BPE needs both, and subword has "
            "no tokenizer of whole words or single characters"
        )
    with reading(merges_path):
        merges = read_merges(read_merges_txt(merges_path))
    with reading(vocab_path):
        if "Ġ" not in ids or any(right.endswith("</w>") for _, right in merges):
            raise Unsupported("no tokenizer.json beside it, and tokens that are not GPT-2's bytes")
        record = Record(
            model=MergeModel(merges=merges, byte_level=True, drop_unknown=True),
            tokens=tokens_by_id(ids),
            splitting=Splitting("gpt2"),
            added=(),
            template=Template(),
        )
        config = _with_special_tokens(config, special_tokens)
        return apply_config(record, ids, config, config.family or "gpt2", bare=True)


def format_files(record: Record, *, typed_model: bool = False) -> dict[str, str]:
    """The text of each file, by its path in the folder. `typed_model` is for `write_config`."""
    with inconsistencies("what the tokenizer kept of its model's folder"):
        config = write_config(record, typed_model=typed_model)
        sections, files = carried_sections(record), carried_files(record)
    listed = {key: config[key] for key in ["additional_special_tokens"] if config.get(key)}
    documents = {
        "tokenizer.json": write_document(record) | sections,
        "tokenizer_config.json": config,
        "special_tokens_map.json": write_roles(record) | listed,
    }
    files |= {name: format_json(document) + "\n" for name, document in documents.items()}
    # The older files, for tools that read nothing else: wherever those would cut text rightly, or
    # the model's own class reads them.
    model, tokens = record.model, model_tokens(record)
    has_class = config.get("tokenizer_class") not in (GENERIC_CLASS, "TokenizersBackend")
    if isinstance(model, WordPieceModel):
        if has_class or is_plain_bert(record):
            with suppress(FormatError):
                files["vocab.txt"] = format_vocab_txt(tokens)
    elif isinstance(model, MergeModel) and (
        is_plain_gpt2(record) or (has_class and model.byte_level and not model.ignore_merges)
    ):
        files["vocab.json"] = format_json(ids_by_token(tokens)) + "\n"
        lines = dict.fromkeys(map(" ".join, model.merges))
        files["merges.txt"] = "\n".join(["#version: 0.2", *lines, ""])
    return files


def _refuse_other_classes(path: Path, config: Config, families: Sequence[str]) -> None:
    """A vocabulary alone does not say how to cut text. Its class does."""
    if config.name and config.family not in families:
        if path.with_name("tokenizer.json").exists():
            raise FormatError(f"{path} is only a part of its tokenizer; name the folder")
        is_flat = path.name == "vocab.json" and not path.with_name("merges.txt").exists()
        kind = "with no merges, such as CTC's" if is_flat else "with no tokenizer.json"
        with reading(path):
            raise Unsupported(f"the tokenizer of {config.name} (a vocabulary {kind})")


def _config_beside(path: Path) -> Config:
    # A file with a name of its own is not the one that the folder's settings are about.
    return Config.read(path.parent) if path.name in TOKENIZER_FILES else Config()


def _with_special_tokens(config: Config, tokens: Sequence[str]) -> Config:
    """The settings with a caller's tokens. One with a usual name, such as <unk>, gets that role."""
    roles = {f"{token.strip('[]<>|').lower()}_token": token for token in tokens}
    usual = {key: token for key, token in roles.items() if key.removesuffix("_token") in _ROLES}
    return replace(config, settings=usual | config.settings, special_tokens=tuple(tokens))


def _made_with(step: Step, tokens: Sequence[str], path: Path, done: str) -> bool:
    """Whether the vocabulary was learned from text that had been through this step.

    If not, it has letters of their own that the step would change, or many such tokens. A few
    are rather the work of someone who typed words over the unused slots.
    """
    pieces = [token for token in tokens if not _BRACKETED.fullmatch(token)]
    normal = Splitting(normalizer=(step,)).normalize("\n".join(pieces)).split("\n")
    changed = [piece for piece, after in zip(pieces, normal, strict=False) if piece != after]
    letters = {piece for piece in changed if len(piece) == 1}
    if letters or len(changed) > len(pieces) / 20:
        return False
    if changed:
        warn(
            f"{path} is taken to be for text that is {done}, so {len(changed):,} of its tokens, "
            f"such as {changed[0]!r}, can never match; respell them, or pass lowercase=False"
        )
    return True
