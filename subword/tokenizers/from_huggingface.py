"""Turns what a Hugging Face file holds into a tokenizer."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from subword._checks import check_texts
from subword.errors import FormatError
from subword.formats import huggingface_folder as files
from subword.formats.huggingface_record import (
    SEPARATE_MARKER,
    MergeModel,
    Record,
    Unsupported,
    WordPieceModel,
    reading,
)
from subword.tokenizers.spelling import BYTE_CHARACTERS, Spelling
from subword.vocab import Vocab

if TYPE_CHECKING:
    from subword.tokenizers.base import Kinds, Tokenizer


def load_tokenizer_json(kinds: Kinds, path: Path, document: dict[str, Any]) -> Tokenizer:
    return _build(kinds, files.read_tokenizer_json(path, document), path)


def load_vocab_txt(
    kinds: Kinds, path: Path, *, lowercase: bool | None = None, special_tokens: Iterable[str] = ()
) -> Tokenizer:
    specials = check_texts("special_tokens", special_tokens)
    return _build(
        kinds, files.read_wordpiece_vocab(path, lowercase=lowercase, special_tokens=specials), path
    )


def load_vocab_and_merges(
    kinds: Kinds, path: Path, *, special_tokens: Iterable[str] = ()
) -> Tokenizer:
    """`path` is either of the two files."""
    if (pair := files.paired_files(path)) is None:
        raise FormatError(
            f"{path} is only half of a tokenizer; name the two files vocab.json and merges.txt, "
            "and put them in one folder"
        )
    specials = check_texts("special_tokens", special_tokens)
    return _build(kinds, files.read_vocab_and_merges(*pair, special_tokens=specials), pair[0])


def _build(kinds: Kinds, record: Record, source: Path) -> Tokenizer:
    model = record.model
    with reading(source):
        if isinstance(model, WordPieceModel):
            return kinds["wordpiece"](
                _vocab(record),
                prefix=model.prefix,
                max_word_length=model.max_word_length,
                clean_up=model.clean_up,
                **_shared(record),
            )
        if record.unk_token is not None and record.unk_token not in record.tokens:
            # Hugging Face opens such a file too, and fails at the first unknown character.
            record = replace(record, unk_token=None)
        return (_byte_bpe if model.byte_level else _bpe)(kinds, record, model)


def _byte_bpe(kinds: Kinds, record: Record, model: MergeModel) -> Tokenizer:
    named = dict(record.template.roles).get("unk")
    if named is not None and not set(BYTE_CHARACTERS.values()).difference(record.tokens):
        # With every byte known, the token that is called unknown is never produced.
        record = replace(record, unk_token=named)
    return kinds["byte-bpe"](_vocab(record), model.merges, **_switches(model), **_shared(record))


def _bpe(kinds: Kinds, record: Record, model: MergeModel) -> Tokenizer:
    merges = model.merges
    if model.marker is not None:
        record, merges = _respell_marker(record, merges, Spelling(model.marker))
    return kinds["bpe"](
        _vocab(record),
        merges,
        end_of_word=model.marker or model.suffix,
        glued_marker=model.suffix is not None,
        escaped=model.suffix is None,
        byte_fallback=model.byte_fallback,
        spaced=model.spaced,
        **_switches(model),
        **_shared(record),
    )


def _respell_marker(
    record: Record, merges: Sequence[Sequence[str]], spelling: Spelling
) -> tuple[Record, list[Sequence[str]]]:
    """Our spelling for a model that we exported, whose marker is a space."""

    def ours(token: str) -> str:
        return spelling.write(token.removesuffix(SEPARATE_MARKER), token.endswith(SEPARATE_MARKER))

    in_merges = {token for pair in merges for token in pair} | {"".join(pair) for pair in merges}
    # Special, unused and byte tokens are names, in which nothing is escaped.
    tokens = [
        ours(token)
        if token and (len(token) == 1 or token in in_merges or token[-1] == " ")
        else token
        for token in record.tokens
    ]
    added = []
    for token in record.added:
        tokens[token.id] = token.text
        if token.normalized:
            if token.single_word or token.lstrip or token.rstrip:
                raise Unsupported(f"matching options on the added word {token.text!r}")
            token = replace(token, text=token.text.strip(" "), between_spaces=True, is_piece=True)
            tokens[token.id] = spelling.write(token.text, True)
        added.append(token)
    return replace(record, tokens=tokens, added=added), [(ours(a), ours(b)) for a, b in merges]


def _vocab(record: Record) -> Vocab:
    return Vocab(
        record.tokens,
        special_tokens=[t.text for t in sorted(record.added, key=lambda t: t.id) if t.special],
        unk_token=record.unk_token,
        pad_token=record.pad_token if record.pad_token in record.tokens else None,
        slots=record.slots,
    )


def _switches(model: MergeModel) -> dict[str, Any]:
    return {
        name: getattr(model, name) for name in ("ignore_merges", "fuse_unknown", "drop_unknown")
    }


def _shared(record: Record) -> dict[str, Any]:
    return {name: getattr(record, name) for name in ("splitting", "added", "template", "carried")}
