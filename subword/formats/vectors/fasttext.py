"""fastText's `.bin` and `.ftz`: versions 12 and 11, and the older layout that has no magic number.

The file is the training arguments, the dictionary, the input matrix (a row for each word, then for
each bucket) and the output matrix, little-endian and without padding. In an `.ftz`, a matrix
is quantised, and some buckets may have no row.
"""

import math
import os
import re
import struct
from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass, replace
from typing import Any

import numpy as np

from subword._util.documents import inconsistencies
from subword._util.files import StrPath
from subword.errors import FormatError, InputError
from subword.formats.binary import (
    MAX_DIM,
    array_at,
    contents,
    cut_short,
    inconsistent,
    packing,
    unpacked,
    write_array,
)
from subword.vocab import MAX_SIZE

MAGIC, VERSION = struct.pack("<i", 793712314), 12
CBOW, SKIPGRAM, SUPERVISED = 1, 2, 3
HIERARCHICAL_SOFTMAX, NEGATIVE_SAMPLING, SOFTMAX = 1, 2, 3

_ARGUMENTS = struct.Struct("<12id")
_SIZES = struct.Struct("<3iq")
_SHAPE = struct.Struct("<2q")
# What follows a dictionary entry's bytes: a zero, its count, and whether it is a label.
_ENTRY_END = struct.Struct("<xqb")
_NOT_PRUNED = -1
_CENTROIDS = 256
_BLOCK, _LONGEST_WORD = 2**16, 2**24
_FNV_START = 2166136261
_CHARACTER = re.compile(rb"[^\x80-\xbf][\x80-\xbf]*")


@dataclass(frozen=True)
class Arguments:
    """In the file's order."""

    dim: int
    window: int
    epochs: int
    min_count: int
    negatives: int
    word_ngrams: int
    loss: int
    model: int
    buckets: int
    min_n: int
    max_n: int
    update_interval: int
    subsample: float


@dataclass(frozen=True)
class Dictionary:
    """The words, without a supervised model's labels. Their bytes need not be UTF-8."""

    words: list[bytes]
    counts: list[int]
    corpus_tokens: int


@dataclass(frozen=True, eq=False)
class QuantizedMatrix:
    """A row is cut into parts of `part_width`, each the centroid of its code, times its norm.

    The 256 centroids of each part lie one after another. The last part may be narrower.
    """

    codes: np.ndarray
    centroids: np.ndarray
    part_width: int
    norms: np.ndarray

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: slice | np.ndarray) -> np.ndarray:
        codes, dim = self.codes[rows], len(self.centroids) // _CENTROIDS
        values = np.empty((len(codes), dim), np.float32)
        parts = np.split(
            self.centroids, range(0, len(self.centroids), _CENTROIDS * self.part_width)
        )
        step = max(1, _BLOCK // dim)
        for start in range(0, len(codes), step):
            block = zip(parts[1:], codes[start : start + step].T, strict=True)
            columns = [part.reshape(_CENTROIDS, -1).take(chosen, axis=0) for part, chosen in block]
            np.concatenate(columns, axis=1, out=values[start : start + step])
        # Damage is reported by those who use the rows.
        with np.errstate(all="ignore"):
            values *= self.norms[rows, None]
        return values


@dataclass(frozen=True, eq=False)
class FastTextModel:
    arguments: Arguments
    dictionary: Dictionary
    input: np.ndarray | QuantizedMatrix
    output: np.ndarray | QuantizedMatrix
    labels: list[bytes]
    label_counts: list[int]
    #: Of a pruned model, the bucket of each row that follows the words'.
    kept_buckets: np.ndarray | None


def is_fasttext(head: bytes) -> bool:
    if head.startswith(MAGIC):
        return True
    if len(head) < _ARGUMENTS.size:
        return False
    arguments = Arguments(*_ARGUMENTS.unpack_from(head))
    return 0 < arguments.dim <= MAX_DIM and 1 <= arguments.loss <= 4 and 1 <= arguments.model <= 3


def read_arguments(path: StrPath) -> Arguments:
    with unpacked(path) as stream:
        return _read_arguments(_Cursor(bytearray(stream.read(_BLOCK)), path))[1]


def read_bin(path: StrPath) -> FastTextModel:
    """Matrices that are not quantised are views of the mapped file."""
    with unpacked(path) as stream:
        cursor = _Cursor(bytearray(stream.read(_BLOCK)), path, stream)
        version, arguments = _read_arguments(cursor)
        entries, words, labels, tokens = cursor.take(_SIZES.format, "in its header")
        if not 0 < words <= entries <= MAX_SIZE or entries != words + labels:
            raise inconsistent(
                path, f"it claims {entries} entries: {words} words and {labels} labels"
            )
        pruned = cursor.take("<q", "in its header")[0] if version else _NOT_PRUNED
        spellings, counts = _read_entries(cursor, entries, words)
        kept = None if pruned == _NOT_PRUNED else _read_kept(cursor, pruned, arguments.buckets)
        is_quantized = version is not None and cursor.take("<?", "after its dictionary")[0]
    if (kept is not None and not is_quantized) or (is_quantized and arguments.model != SUPERVISED):
        raise inconsistent(path, "it is pruned but not quantised, or quantised but not supervised")
    dim, flag = arguments.dim, 1 if version else 0
    inputs = words + (arguments.buckets if kept is None else len(kept))
    outputs = labels if arguments.model == SUPERVISED else words
    size = cursor.position + flag + 2 * _SHAPE.size + 4 * dim * (inputs + outputs)
    # A quantised row is no larger, but each such matrix also has two sets of centroids.
    size += is_quantized * 8 * (_CENTROIDS + 8) * (dim + 1)
    cursor = _Cursor(contents(path, size), path, position=cursor.position)
    input = (_read_quantized if is_quantized else _read_matrix)(cursor, "input", inputs, dim)
    # fastText ignores the output's quantisation flag unless the input's is set.
    is_quantized &= any(cursor.take(f"<{flag}?", "before its output matrix"))
    output = (_read_quantized if is_quantized else _read_matrix)(cursor, "output", outputs, dim)
    dictionary = Dictionary(spellings[:words], counts[:words], tokens)
    return FastTextModel(
        arguments, dictionary, input, output, spellings[words:], counts[words:], kept
    )


def check_kept_buckets(kept: np.ndarray, buckets: int) -> None:
    rising = np.sort(kept)
    if len(kept) and not (0 <= rising[0] <= rising[-1] < buckets and np.diff(rising).all()):
        raise InputError("its list of the buckets that have rows is damaged")


def _read_arguments(cursor: "_Cursor") -> tuple[int | None, Arguments]:
    """And the version, which the oldest layout lacks."""
    path = cursor.path
    version = _read_version(cursor)
    arguments = Arguments(*cursor.take(_ARGUMENTS.format, "in its header"))
    if not 0 < arguments.dim <= MAX_DIM or arguments.buckets < 0:
        raise inconsistent(
            path, f"it claims {arguments.dim} dimensions, {arguments.buckets} buckets"
        )
    if version == 11 and arguments.model == SUPERVISED:
        # That version stored n-gram lengths that its supervised training did not use.
        arguments = replace(arguments, max_n=0)
    return version, arguments


def write_bin(
    path: StrPath,
    arguments: Arguments,
    dictionary: Dictionary,
    input: Iterable[np.ndarray],
    output: Iterable[np.ndarray],
) -> None:
    """Version 12. Each matrix comes in blocks of rows, since it may not fit in memory."""
    words = len(dictionary.words)
    with packing(path) as file:
        file.write(MAGIC + struct.pack("<i", VERSION) + _ARGUMENTS.pack(*astuple(arguments)))
        file.write(_SIZES.pack(words, words, 0, dictionary.corpus_tokens))
        file.write(struct.pack("<q", _NOT_PRUNED))
        entries = zip(dictionary.words, dictionary.counts, strict=True)
        file.write(b"".join(word + _ENTRY_END.pack(count, 0) for word, count in entries))
        for rows, matrix in ((words + arguments.buckets, input), (words, output)):
            file.write(b"\0" + _SHAPE.pack(rows, arguments.dim))
            for block in matrix:
                write_array(file, block, "<f4")


def ngram_buckets(word: bytes, min_n: int, max_n: int, buckets: int) -> list[int]:
    """fastText's buckets for a word that no tokenizer takes whole: not UTF-8, or with a space.

    >>> ngram_buckets("é".encode(), 3, 6, 2_000_000)
    [806231]
    """
    characters = _CHARACTER.findall(b"<" + word + b">")
    found = []
    for start in range(len(characters)):
        hash = _FNV_START
        for length, character in enumerate(characters[start : start + max_n], 1):
            hash = _hash(character, hash)
            is_bracket = length == 1 and start in (0, len(characters) - 1)
            if length >= min_n and not is_bracket:
                found.append(hash % buckets)
    return found


def word_ngram_buckets(words: Sequence[bytes], order: int, buckets: int) -> list[int]:
    """The buckets of every run of 2 to `order` words.

    >>> word_ngram_buckets([b"the", b"cat", b"</s>"], 2, 2_000_000)
    [284411, 144982]
    """
    signed = [(_hash(word) ^ 2**31) - 2**31 for word in words]
    found = []
    for start, value in enumerate(signed):
        for following in signed[start + 1 : start + order]:
            value = (value * 116049371 + following) % 2**64
            found.append(value % buckets)
    return found


def _hash(data: bytes, hash: int = _FNV_START) -> int:
    """FNV-1a, but over signed bytes."""
    for byte in data:
        hash = (hash ^ (byte if byte < 0x80 else byte | 0xFFFFFF00)) * 16777619 % 2**32
    return hash


@dataclass
class _Cursor:
    data: Any
    path: StrPath
    #: Where more data comes from, if `data` is a bytearray of the file's start.
    stream: Any = None
    position: int = 0

    def read_more(self, where: str) -> bytes:
        if self.stream is None or not (more := self.stream.read(_BLOCK)):
            raise cut_short(self.path, where)
        self.data += more
        return bytes(more)

    def skip(self, size: int, where: str) -> int:
        """Move past `size` bytes that must exist, and return where they began."""
        start = self.position
        while start + size > len(self.data):
            self.read_more(where)
        self.position += size
        return start

    def array(self, dtype: str, shape: tuple[int, ...], where: str) -> np.ndarray:
        start = self.skip(np.dtype(dtype).itemsize * math.prod(shape), where)
        return array_at(self.data, start, dtype, shape)

    def take(self, layout: str, where: str) -> tuple[Any, ...]:
        return struct.unpack_from(layout, self.data, self.skip(struct.calcsize(layout), where))


def _read_version(cursor: _Cursor) -> int | None:
    name = os.fspath(cursor.path)
    if not is_fasttext(bytes(cursor.data[: _ARGUMENTS.size])):
        raise FormatError(f"{name} is not a fastText model")
    if cursor.data[: len(MAGIC)] != MAGIC:
        return None
    (version,) = cursor.take("<4xi", "in its header")
    if version > VERSION:
        raise FormatError(
            f"{name} has fastText's format version {version}, newer than the {VERSION} that this "
            "release reads"
        )
    if version < 11:
        raise inconsistent(cursor.path, f"its format version is {version}")
    return version


def _read_entries(cursor: _Cursor, entries: int, words: int) -> tuple[list[bytes], list[int]]:
    data, position = bytes(cursor.data), cursor.position
    last_end = len(data) - _ENTRY_END.size
    spellings, counts = [], []
    for index in range(entries):
        while not 0 <= (end := data.find(b"\0", position)) <= last_end:
            if len(data) - position > _LONGEST_WORD:
                raise inconsistent(cursor.path, f"entry {index} of its dictionary has no end")
            data, position = data[position:] + cursor.read_more("in its dictionary"), 0
            last_end = len(data) - _ENTRY_END.size
        count, is_label = _ENTRY_END.unpack_from(data, end)
        if is_label != (index >= words) or count < 0:
            raise inconsistent(cursor.path, f"entry {index} of its dictionary is damaged")
        spellings.append(data[position:end])
        counts.append(count)
        position = end + _ENTRY_END.size
    cursor.position = len(cursor.data) - (len(data) - position)
    return spellings, counts


def _read_kept(cursor: _Cursor, length: int, buckets: int) -> np.ndarray:
    if not 0 <= length <= buckets:
        raise inconsistent(cursor.path, f"it claims to keep {length} of {buckets} buckets")
    pairs = cursor.array("<i4", (length, 2), "in its list of buckets").copy()
    with inconsistencies(cursor.path):
        check_kept_buckets(pairs[:, 0], buckets)
        check_kept_buckets(pairs[:, 1], length)
    return pairs[np.argsort(pairs[:, 1]), 0]


def _check_shape(cursor: _Cursor, which: str, rows: int, dim: int) -> None:
    shape = cursor.take(_SHAPE.format, f"before its {which} matrix")
    if shape != (rows, dim):
        raise inconsistent(cursor.path, f"its {which} matrix is {shape}, and not {(rows, dim)}")


def _read_matrix(cursor: _Cursor, which: str, rows: int, dim: int) -> np.ndarray:
    _check_shape(cursor, which, rows, dim)
    return cursor.array("<f4", (rows, dim), f"in its {which} matrix")


def _read_quantized(cursor: _Cursor, which: str, rows: int, dim: int) -> QuantizedMatrix:
    where = f"in its {which} matrix"
    (has_norms,) = cursor.take("<?", where)
    _check_shape(cursor, which, rows, dim)
    codes = cursor.array("u1", cursor.take("<I", where), where)
    centroids, parts, width = _read_quantizer(cursor, dim, where)
    if len(codes) != rows * parts:
        raise inconsistent(cursor.path, f"its {which} matrix has the wrong number of codes")
    norms = np.ones(rows, np.float32)
    if has_norms:
        norm_codes = cursor.array("u1", (rows,), where)
        norms = _read_quantizer(cursor, 1, where)[0][norm_codes]
    return QuantizedMatrix(codes.reshape(rows, parts), centroids, width, norms)


def _read_quantizer(cursor: _Cursor, dim: int, where: str) -> tuple[np.ndarray, int, int]:
    """The centroids, the number of parts, and their width."""
    own_dim, parts, width, last = cursor.take("<4i", where)
    if own_dim != dim or not 0 < last <= width or parts < 1 or (parts - 1) * width + last != dim:
        raise inconsistent(cursor.path, f"a quantiser {where} does not fit its {dim} columns")
    return cursor.array("<f4", (_CENTROIDS * dim,), where).copy(), parts, width
