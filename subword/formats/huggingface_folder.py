"""A model's folder: which of its files make the tokenizer, and writing them all."""

import re
from collections import ChainMap
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from subword._documents import format_json, read_json
from subword._files import read_text
from subword.errors import FormatError, MissingFileError, SettingError, warn
from subword.formats.huggingface_config import (
    OWN_KEY,
    Config,
    apply_config,
    is_plain_bert,
    write_config,
    write_roles,
)
from subword.formats.huggingface_json import (
    ids_by_token,
    model_tokens,
    read_document,
    read_merges,
    tokens_by_id,
    write_document,
)
from subword.formats.huggingface_record import (
    Json,
    MergeModel,
    Record,
    Unsupported,
    WordPieceModel,
    reading,
)
from subword.formats.vocab_txt import fits_a_line, format_vocab_txt, read_vocab_txt
from subword.splitting import Splitting
from subword.template import Template

#: Every file that describes the tokenizer. One left over from another tokenizer would mislead.
TOKENIZER_FILES = (
    *("tokenizer.json", "tokenizer_config.json", "special_tokens_map.json", "added_tokens.json"),
    *("vocab.txt", "vocab.json", "merges.txt"),
)
# The two files of a byte-level model, as Hugging Face and as GPT-2's release name them.
_PAIRED_FILES = (("vocab.json", "merges.txt"), ("encoder.json", "vocab.bpe"))

_ROLES = ("unk", "pad", "cls", "sep", "mask")
_GPT2_SPLITTINGS = (Splitting("gpt2"), Splitting("gpt2", prefix_space=True))
_BRACKETED = re.compile(r"\[.+\]|<.+>")


def main_file(folder: Path, shown_as: str) -> Path:
    """The file that a folder's tokenizer is read from."""
    for name in ("tokenizer.json", "vocab.txt", *(vocab for vocab, _ in _PAIRED_FILES)):
        if (folder / name).exists():
            return folder / name
    raise MissingFileError(
        f"{shown_as} has no tokenizer.json, no vocab.txt, and no vocab.json with merges.txt; name "
        "the tokenizer's file, or a model with a WordPiece or BPE tokenizer"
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
        record = read_document(document)
    config = _config_beside(path)
    with reading(path.with_name("tokenizer_config.json") if config.settings else path):
        ids = ChainMap({token.text: token.id for token in record.added}, document["model"]["vocab"])
        return apply_config(record, ids, config, config.family, bare=False)


def read_wordpiece_vocab(
    path: Path, *, lowercase: bool | None = None, special_tokens: Sequence[str] = ()
) -> Record:
    """`lowercase` wins over the settings beside the file. With neither, the tokens tell."""
    tokens, config = read_vocab_txt(path), _config_beside(path)
    if config.name and config.family not in ("bert", "mpnet", "generic"):
        with reading(path):
            raise Unsupported(f"no tokenizer.json beside it, and the tokenizer of {config.name}")
    for token in special_tokens:
        if token not in tokens:
            raise SettingError(f"the special token {token!r} is not in {path}; check its spelling")
    config = _with_special_tokens(config, special_tokens)
    settings = dict(config.settings)
    if lowercase is not None and lowercase != settings.get("do_lower_case"):
        settings["do_lower_case"] = None
    if settings.get("do_lower_case") is None:
        if lowercase is None:
            lowercase = _made_with(Splitting(lowercase=True), tokens, path, "lower-cased")
        settings["do_lower_case"] = lowercase
        if lowercase and settings.get("strip_accents") is None:
            stripping = Splitting(strip_accents=True)
            settings["strip_accents"] = _made_with(stripping, tokens, path, "stripped of accents")
    record = Record(
        model=WordPieceModel(),
        tokens=tokens,
        splitting=Splitting("bert", clean=True, ideographs=True),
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
    ids, config = read_json(vocab_path), _config_beside(vocab_path)
    lines = [line for line in read_text(merges_path).split("\n") if line.strip(" ")]
    with reading(merges_path):
        merges = read_merges([line for line in lines if not line.startswith("#version")])
    with reading(vocab_path):
        if config.name and config.family not in ("gpt2", "roberta"):
            raise Unsupported(f"no tokenizer.json beside it, and the tokenizer of {config.name}")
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


def format_files(record: Record, source: Path | None = None) -> dict[str, str]:
    """The text of each file. What only the `source` folder's settings know is carried over."""
    config = write_config(record)
    if source is not None:
        inherited = Config.read(source)
        replaced = {"added_tokens_decoder", "do_lower_case", "strip_accents", OWN_KEY}
        replaced.update(write_roles(record))
        if inherited.name:
            # The model's own class knows which inputs it takes.
            del config["tokenizer_class"], config["model_input_names"]
        config |= {key: value for key, value in inherited.settings.items() if key not in replaced}
    documents = {
        "tokenizer.json": write_document(record),
        "tokenizer_config.json": config,
        "special_tokens_map.json": write_roles(record),
    }
    files = {name: format_json(document) + "\n" for name, document in documents.items()}
    # The older files, for tools that read nothing else, wherever those would cut text rightly.
    model, tokens = record.model, model_tokens(record)
    if isinstance(model, WordPieceModel):
        whole = all(token is not None and fits_a_line(token) for token in tokens)
        if whole and (is_plain_bert(record) or (source and (source / "vocab.txt").exists())):
            files["vocab.txt"] = format_vocab_txt(tokens)
    elif model.byte_level and not model.ignore_merges and record.splitting in _GPT2_SPLITTINGS:
        section = documents["tokenizer.json"]["model"]
        files["vocab.json"] = format_json(section["vocab"]) + "\n"
        lines = ["#version: 0.2", *map(" ".join, section["merges"]), ""]
        files["merges.txt"] = "\n".join(lines)
    return files


def _config_beside(path: Path) -> Config:
    # A file with a name of its own is not the one that the folder's settings are about.
    return Config.read(path.parent) if path.name in TOKENIZER_FILES else Config()


def _with_special_tokens(config: Config, tokens: Sequence[str]) -> Config:
    """The settings with a caller's tokens. One with a usual name, such as <unk>, gets that role."""
    roles = {f"{token.strip('[]<>|').lower()}_token": token for token in tokens}
    usual = {key: token for key, token in roles.items() if key.removesuffix("_token") in _ROLES}
    return replace(config, settings=usual | config.settings, special_tokens=tuple(tokens))


def _made_with(step: Splitting, tokens: Sequence[str], path: Path, done: str) -> bool:
    """Whether the vocabulary was learned from text that had been through this step.

    If not, it has letters of their own that the step would change, or many such tokens. A few
    are rather the work of someone who typed words over the unused slots.
    """
    pieces = [token for token in tokens if not _BRACKETED.fullmatch(token)]
    normal = step.normalize("\n".join(pieces)).split("\n")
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
