"""SentencePiece's .model file, one protobuf message, to and from a plain record."""

import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import numpy as np

from subword._kernels.base.protobuf import read_fields, read_model

NORMAL, UNKNOWN, CONTROL, USER_DEFINED, UNUSED, BYTE = range(1, 7)
KINDS = {1: "unigram", 2: "bpe", 3: "word", 4: "character"}
#: In bytes. SentencePiece refuses a piece this long.
PIECE_LIMIT = 8000

_PIECE, _TRAINER, _NORMALIZER, _DENORMALIZER = 1, 2, 3, 5
_VARINT, _BYTES, _FLOAT = 0, 2, 5
# Each role's usual piece, and the trainer's fields for its id and for its piece.
_ROLES = {
    "unk": ("<unk>", 40, 45),
    "bos": ("<s>", 41, 46),
    "eos": ("</s>", 42, 47),
    "pad": ("<pad>", 43, 48),
}
_HAS_VALUE = 1 << 31


@dataclass(frozen=True)
class Normalizer:
    charsmap: bytes = b""
    adds_dummy: bool = False
    squeezes: bool = False
    marks_spaces: bool = False


@dataclass(frozen=True, kw_only=True)
class Model:
    kind: str
    #: By id, as are the scores and the types.
    pieces: Sequence[str]
    scores: np.ndarray
    types: np.ndarray
    normalizer: Normalizer
    denormalizer: Normalizer | None = None
    dummy_is_suffix: bool = False
    byte_fallback: bool = False
    #: What the unknown piece decodes as.
    unknown_text: str = " ⁇ "
    #: The pieces for "unk", "bos", "eos" and "pad", which may be absent.
    roles: Mapping[str, str] = field(default_factory=dict)

    def ids_of(self, *types: int) -> list[int]:
        return np.flatnonzero(np.isin(self.types, types)).tolist()


def parse_model(data: bytes) -> Model:
    """Raises ValueError for what SentencePiece refuses too."""
    pieces, scores, types, messages = read_model(data)
    if _TRAINER not in messages and _NORMALIZER not in messages:
        raise ValueError("it ends before its settings")
    trainer = read_fields(messages.get(_TRAINER, b""))
    denormalizer = _parse_normalizer(messages.get(_DENORMALIZER, b""))
    model = Model(
        kind=KINDS.get(trainer.get((3, _VARINT), 1), "unknown"),
        pieces=pieces,
        scores=scores,
        types=types,
        normalizer=_parse_normalizer(messages.get(_NORMALIZER, b"")),
        denormalizer=denormalizer if denormalizer.charsmap else None,
        dummy_is_suffix=bool(trainer.get((24, _VARINT))),
        byte_fallback=bool(trainer.get((35, _VARINT))),
        unknown_text=trainer.get((44, _BYTES), Model.unknown_text.encode()).decode(),
        roles={
            role: trainer.get((number, _BYTES), b"").decode() or usual
            for role, (usual, _, number) in _ROLES.items()
        },
    )
    if not ((types >= NORMAL) & (types <= BYTE)).all() or not np.isfinite(scores).all():
        raise ValueError("a piece's type or score is damaged")
    if len(model.ids_of(UNKNOWN)) != 1:
        raise ValueError("it must have exactly one unknown piece")
    return model


def format_model(model: Model) -> bytes:
    pieces = [
        _field(_PIECE, _field(1, text.encode()) + _field(2, score) + _field(3, kind))
        for text, score, kind in zip(
            model.pieces, model.scores.tolist(), model.types.tolist(), strict=True
        )
    ]
    trainer: dict[int, Any] = {
        3: next(number for number, kind in KINDS.items() if kind == model.kind),
        4: len(pieces),
        24: model.dummy_is_suffix,
        35: model.byte_fallback,
        44: model.unknown_text.encode(),
    }
    for role, (_, id_number, number) in _ROLES.items():
        piece = model.roles.get(role)
        trainer[id_number] = -1 if piece is None else model.pieces.index(piece)
        trainer |= {} if piece is None else {number: piece.encode()}
    messages = [_field(_TRAINER, b"".join(_field(*item) for item in sorted(trainer.items())))]
    for number, steps in ((_NORMALIZER, model.normalizer), (_DENORMALIZER, model.denormalizer)):
        if steps is not None:
            name = b"user_defined" if steps.charsmap else b"identity"
            values: Any = (
                name,
                steps.charsmap,
                steps.adds_dummy,
                steps.squeezes,
                steps.marks_spaces,
            )
            messages.append(_field(number, b"".join(map(_field, count(1), values))))
    return b"".join(pieces + messages)


def make_charsmap(rules: Mapping[str, str]) -> bytes:
    """A double-array trie of the texts, and a pool of what replaces them."""
    root: dict[int, Any] = {}
    pool = bytearray()
    for text, replacement in rules.items():
        node = root
        for byte in text.encode():
            node = node.setdefault(byte, {})
        node[0] = len(pool)
        pool += replacement.encode() + b"\0"
    units, bases, pending, base = {0: 0}, set[int](), [(0, root)], 1
    for place, node in pending:
        while base in bases or any(base ^ byte in units for byte in node):
            base += 1
        bases.add(base)
        units[place] |= (place ^ base) << 10 | (0 in node) << 8
        for byte, child in node.items():
            units[base ^ byte] = byte or _HAS_VALUE | child
            pending += [(base ^ byte, child)] if byte else []
    # An empty unit must match no byte, not even NUL.
    table = [units.get(place, _HAS_VALUE) for place in range((max(units) | 0xFF) + 1)]
    return struct.pack(f"<{len(table) + 1}I", 4 * len(table), *table) + pool


def _parse_normalizer(data: bytes) -> Normalizer:
    fields = read_fields(data)
    switches = (bool(fields.get((number, _VARINT), True)) for number in (3, 4, 5))
    return Normalizer(fields.get((2, _BYTES), b""), *switches)


def _field(number: int, value: bytes | float) -> bytes:
    if isinstance(value, bytes):
        return _varint(number << 3 | _BYTES) + _varint(len(value)) + value
    if isinstance(value, int):
        return _varint(number << 3 | _VARINT) + _varint(value % 2**64)
    return _varint(number << 3 | _FLOAT) + struct.pack("<f", value)


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + _varint(value >> 7)
