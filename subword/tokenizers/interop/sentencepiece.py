"""A tokenizer from SentencePiece's .model file, and back with the same ids."""

from __future__ import annotations

import os
from base64 import b64decode, b64encode
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from subword._util import unicode
from subword._util.documents import inconsistencies
from subword._util.files import StrPath, atomic_file, file_errors
from subword.errors import FormatError
from subword.formats import sentencepiece as format
from subword.formats.sentencepiece import BYTE, CONTROL, NORMAL, UNKNOWN, UNUSED, USER_DEFINED
from subword.text import rewriting
from subword.text.added_tokens import AddedToken
from subword.text.metaspace import ESCAPES, MARK, Metaspace, joined_in
from subword.text.normalizing import LOWERCASE, Step
from subword.text.splitting import Splitting
from subword.text.template import Template
from subword.tokenizers.spelling import BYTE_TOKENS
from subword.vocab import Vocab

if TYPE_CHECKING:
    from subword.tokenizers.base import Kinds, Tokenizer


def load_model(kinds: Kinds, path: Path) -> Tokenizer:
    with file_errors("read", path):
        data = path.read_bytes()
    with inconsistencies(path):
        model = format.parse_model(data)
        if model.kind not in ("unigram", "bpe"):
            raise _unsupported(path, f"is a {model.kind} model")
        vocab, pieces = _vocab(model), model.pieces
        roles = {role: text for role, text in model.roles.items() if text in vocab.special_tokens}
        decoder: dict[str, Any] = {"unknown": model.unknown_text}
        if model.denormalizer:
            decoder["denormalizer"] = _step(model.denormalizer).to_record()
        shared = {
            "splitting": _splitting(model),
            "template": Template(token_types=False, roles=tuple(sorted(roles.items()))),
            "byte_fallback": model.byte_fallback,
            "carried": {"decoder": {"sentencepiece": decoder}},
        }
        if model.kind == "unigram":
            return kinds["unigram"](
                vocab,
                model.scores,
                unmatched=model.ids_of(UNKNOWN, CONTROL, UNUSED, BYTE),
                user_defined=model.ids_of(USER_DEFINED),
                float32=True,
                **shared,
            )
        added = [
            AddedToken(id, pieces[id], normalized=True, is_piece=False)
            for id in model.ids_of(USER_DEFINED)
        ]
        if odd := _odd_piece(model):
            raise _unsupported(path, f"merges by way of {odd!r}, which is no piece in use")
        settings = {"end_of_word": None, "fuse_unknown": True, "scores": model.scores.tolist()}
        return kinds["bpe"](vocab, _merges(model), added=added, **settings, **shared)


def _vocab(model: format.Model) -> Vocab:
    pieces, specials = model.pieces, _texts(model, UNKNOWN, CONTROL)
    pad = model.roles["pad"] if model.roles["pad"] in specials else None
    unknown = _texts(model, UNKNOWN)[0]
    vocab = Vocab(pieces, special_tokens=specials, unk_token=unknown, pad_token=pad)
    if "" in (distinct := set(pieces)) or len(distinct) < len(pieces):
        raise ValueError("a piece is empty, or is listed twice")
    if set(_texts(model, BYTE)) != set(BYTE_TOKENS if model.byte_fallback else ()):
        raise ValueError("it must have all 256 byte pieces with byte fallback, and none without")
    return vocab


def _texts(model: format.Model, *types: int) -> list[str]:
    return [model.pieces[id] for id in model.ids_of(*types)]


def _step(steps: format.Normalizer, kept: Iterable[str] = (), dummy: str = "prefix") -> Step:
    return rewriting.sentencepiece(
        b64encode(steps.charsmap).decode(),
        kept,
        MARK if steps.marks_spaces else " ",
        dummy if steps.adds_dummy else None,
        steps.squeezes,
    )


def _splitting(model: format.Model) -> Splitting:
    """SentencePiece takes a text whole. It is cut only where the pieces prove that to be safe."""
    dummy = "suffix" if model.dummy_is_suffix else "prefix"
    step = _step(model.normalizer, _texts(model, USER_DEFINED), dummy)
    mark = dict(step.settings)["mark"]
    # Unless the mark is a piece, unknown characters on both its sides are one token.
    is_piece = mark in model.pieces and model.types[model.pieces.index(mark)] == NORMAL
    if not is_piece or model.dummy_is_suffix:
        return Splitting("none", (step,), metaspace=Metaspace(mark, cut="none"))
    pieces = list(model.pieces)
    for id in model.ids_of(CONTROL):
        pieces[id] = ""
    return Splitting("none", (step,), metaspace=Metaspace(mark, joined=joined_in(pieces, mark)))


def _merges(model: format.Model) -> list[tuple[str, str]]:
    """Every way to make each piece from two, by falling score, and then the longest left first."""
    ids = np.flatnonzero(model.types == NORMAL)
    pieces = [model.pieces[id] for id in ids.tolist()]
    known, merges, scores = set(pieces), [], []
    for piece, score in zip(pieces, model.scores[ids].tolist(), strict=True):
        for cut in range(1, min(len(piece), format.PIECE_LIMIT)):
            if piece[cut:] in known and piece[:cut] in known:
                merges.append((piece[:cut], piece[cut:]))
                scores.append((-score, -cut, cut - len(piece)))
    return [merges[place] for place in sorted(range(len(merges)), key=scores.__getitem__)]


def _odd_piece(model: format.Model) -> str | None:
    """An unused piece or an unknown character that SentencePiece would merge, and we can't."""
    normal = set(_texts(model, NORMAL))
    missing = set("".join(normal)) - normal - set(_texts(model, USER_DEFINED))
    for piece in _texts(model, UNUSED):
        parts = ((piece[:cut], piece[cut:]) for cut in range(1, len(piece)))
        if len(piece) == 1 or any({left, right} <= normal for left, right in parts):
            return piece
    for piece in sorted(normal) if missing else ():
        for letter, rest in ((piece[0], piece[1:]), (piece[-1], piece[:-1])):
            if letter in missing and (rest in normal or rest in missing):
                return letter
    return None


def _unsupported(path: Path, what: str) -> FormatError:
    return FormatError(
        f"{os.fspath(path)} {what}, which subword does not implement; open it with SentencePiece"
    )


def export_model(tok: Tokenizer, path: StrPath) -> None:
    vocab, settings = tok.vocab, tok.model_settings()
    if tok.kind not in ("unigram", "bpe") or settings.get("scores") is None:
        raise _refusal("it holds only a Unigram, or a BPE that was read from such a file")
    if vocab.unk_id is None:
        raise _refusal("it needs an unknown token")
    pieces = [f"<gap {id}>" if token is None else token for id, token in enumerate(vocab.tokens)]
    types = np.full(len(pieces), UNUSED if tok.kind == "unigram" else NORMAL)
    if tok.kind == "unigram":
        scores = tok.scores  # type: ignore[attr-defined]
        types[tok.piece_ids] = NORMAL  # type: ignore[attr-defined]
        types[settings["user_defined"]] = USER_DEFINED
    else:
        scores = np.pad(settings["scores"], (0, len(pieces) - len(settings["scores"])))
        types[[*vocab.slots, *(id for id, text in enumerate(vocab.tokens) if not text)]] = UNUSED
    for token in tok.added:
        types[token.id] = CONTROL if token.special else USER_DEFINED
        if not token.special:
            pieces[token.id] = _as_user_defined(tok, token)
    types[tok.byte_ids], types[vocab.unk_id] = BYTE, UNKNOWN
    _check_pieces(pieces)
    roles = tok.template.roles_in(vocab) | {"unk": vocab.unk_token, "pad": vocab.pad_token}
    model = format.Model(
        kind=tok.kind,
        pieces=pieces,
        scores=scores,
        types=types,
        byte_fallback=bool(tok.byte_ids),
        roles={role: text for role, text in roles.items() if text},
        **_text_settings(tok),
    )
    if tok.kind == "bpe" and set(_merges(model)) != set(settings["merges"]):
        raise _refusal("it merges any two pieces that make a third, which this BPE does not")
    with atomic_file(path) as file:
        file.write(format.format_model(model))


def _as_user_defined(tok: Tokenizer, token: AddedToken) -> str:
    has_options = token.single_word or token.between_spaces or token.lstrip or token.rstrip
    if tok.kind != "bpe" or has_options or not token.normalized:
        raise _refusal(f"it has no way to find the added {token.text!r} as we do")
    return tok.splitting.spelling_of(token)


def _check_pieces(pieces: Sequence[str]) -> None:
    seen = set()
    for piece in pieces:
        if piece in seen or "\0" in piece or not 0 < len(piece.encode()) < format.PIECE_LIMIT:
            raise _refusal(f"its piece {piece[:40]!r} is empty, repeated, too long or holds NUL")
        seen.add(piece)


def _text_settings(tok: Tokenizer) -> dict[str, Any]:
    """How the file is to normalise and decode."""
    splitting = tok.splitting
    steps, metaspace = splitting.normalizer, splitting.metaspace
    decoder = tok.state.carried.get("decoder", {}).get("sentencepiece")
    if decoder is not None and [step.name for step in steps] == ["sentencepiece"]:
        denormalizer = decoder.get("denormalizer")
        return {
            "normalizer": _normalizer(dict(steps[0].settings)),
            "denormalizer": denormalizer and _normalizer(denormalizer),
            "dummy_is_suffix": dict(steps[0].settings)["dummy"] == "suffix",
            "unknown_text": decoder["unknown"],
        }
    if metaspace is None or splitting.without(LOWERCASE) != Splitting().marking_spaces():
        is_ours = splitting == splitting.for_whole_words().marking_spaces()
        raise _refusal(
            f"it has no {steps[0].name} step"
            if is_ours
            else "it would normalise and split text in another way than this model's tokenizer.json"
        )
    rules = dict(ESCAPES)
    if splitting.lowercase:
        capitals = list(map(chr, unicode.lowercase()[0].tolist()))
        small = Splitting(normalizer=(LOWERCASE,)).normalize(" ".join(capitals)).split(" ")
        rules |= zip(capitals, small, strict=True)
    undone = {escaped: plain for plain, escaped in ESCAPES}
    return {
        "normalizer": format.Normalizer(format.make_charsmap(rules), True, False, True),
        "denormalizer": format.Normalizer(format.make_charsmap(undone)),
    }


def _normalizer(step: dict[str, Any]) -> format.Normalizer:
    switches = (step["dummy"] is not None, step["squeezes"], step["mark"] == MARK)
    return format.Normalizer(b64decode(step["charsmap"]), *switches)


def _refusal(reason: str) -> FormatError:
    return FormatError(
        f"SentencePiece's format can't hold this tokenizer: {reason}; export in the format "
        "'huggingface', or keep it in our own"
    )
