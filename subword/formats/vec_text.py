"""Vectors as text, a word and its numbers to a line: `.vec` with a header, and GloVe without."""

import codecs
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from subword._files import StrPath
from subword.errors import FormatError, warn
from subword.formats.packed import MAX_DIM, cut_short, inconsistent, packing, unpacked

#: The first line of `.vec` and of word2vec's binary format: the words, and the dimensions.
HEADER = re.compile(rb"(?:\xef\xbb\xbf)?\s*(\d{1,18})[ \t]+(\d{1,18})[ \t\r]*\n")
NUMBER = re.compile(rb"[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?|nan|inf)", re.IGNORECASE)
#: The bytes read at once, and so the longest line that is sure to be taken.
BLOCK = 2**22

Line = tuple[int, bytes]


@dataclass(frozen=True, eq=False)
class WordRows:
    """Row i of `matrix` is the vector of word i, whose bytes need not be UTF-8."""

    words: list[bytes]
    matrix: np.ndarray


def count_numbers(line: bytes) -> int:
    """How many numbers end a line, after its word.

    >>> count_numbers(b"1999 0.5 -1e-3 "), count_numbers(b"new york 0.5")
    (2, 1)
    """
    fields = line.split()[1:]
    count = 0
    while count < len(fields) and NUMBER.fullmatch(fields[-1 - count]):
        count += 1
    return count


def read_text_vectors(path: StrPath, *, header: bool) -> WordRows:
    words: list[bytes] = []
    # Grown by what is really there, never by what the header claims.
    values = bytearray()
    expected = dim = None
    is_doubtful = False
    with unpacked(path) as stream:
        for lines, ends_in_number in _line_blocks(stream, path):
            is_doubtful = ends_in_number
            if dim is None:
                if header:
                    expected, dim = parse_header(lines.pop(0)[1] + b"\n", path)
                else:
                    dim = _checked_dim(count_numbers(lines[0][1]), path)
            if lines:
                block = _parse(lines, dim, path)
                words += block.words
                values += block.matrix.tobytes()
    if expected is not None and len(words) < expected:
        raise cut_short(path, f"after {len(words):,} of its {expected:,} words")
    if expected is not None and len(words) > expected:
        raise inconsistent(
            path, f"its first line says {expected:,} words, but it has {len(words):,}"
        )
    if not words:
        raise FormatError(f"{os.fspath(path)} holds no vectors")
    if is_doubtful:
        warn(f"{os.fspath(path)} has no final line end; check that it is not cut short")
    return WordRows(words, np.frombuffer(values, np.float32).reshape(len(words), -1))


def write_text_vectors(
    path: StrPath, blocks: Iterable[WordRows], shape: tuple[int, int], *, header: bool
) -> None:
    # Nine digits give every float32 back exactly. fastText's lines end in a space; GloVe's don't.
    layout = b"%b" + b" %.9g" * shape[1] + (b" \n" if header else b"\n")
    with packing(path) as file:
        if header:
            file.write(b"%d %d\n" % shape)
        for block in blocks:
            for word, row in zip(block.words, block.matrix, strict=True):
                file.write(layout % (word, *row.tolist()))


def parse_header(start: bytes, path: StrPath) -> tuple[int, int]:
    match = HEADER.match(start)
    if match is None:
        raise FormatError(f"{os.fspath(path)} does not begin with its numbers of words and columns")
    return int(match[1]), _checked_dim(int(match[2]), path)


def _checked_dim(dim: int, path: StrPath) -> int:
    if not 0 < dim <= MAX_DIM:
        raise inconsistent(path, f"its vectors have {dim:,} values, and not 1 to {MAX_DIM:,}")
    return dim


def _line_blocks(stream: Any, path: StrPath) -> Iterator[tuple[list[Line], bool]]:
    """The lines that aren't blank, with their numbers, and whether the file stops in a number."""
    rest, number, previous = stream.read(3).removeprefix(codecs.BOM_UTF8), 1, b""
    while data := stream.read(BLOCK):
        *lines, rest = (rest + data).split(b"\n")
        if block := [line for line in enumerate(lines, number) if line[1].strip()]:
            previous = block[-1][1]
            yield block, False
        number += len(lines)
        if len(rest) > BLOCK:
            raise FormatError(f"{os.fspath(path)}, line {number}, is too long to hold one vector")
    if rest.strip():
        # A cut through the last number leaves a shorter number, so only the line's end can tell.
        is_open = not rest[-1:].isspace()
        if is_open and previous.rstrip(b"\r").endswith(b" "):
            raise cut_short(path, f"in line {number}")
        yield [(number, rest)], is_open


def _parse(lines: list[Line], dim: int, path: StrPath) -> WordRows:
    words, _, numbers = zip(*(line.partition(b" ") for _, line in lines), strict=True)
    matrix = _as_matrix(numbers, dim)
    if matrix is None:
        words, rows = zip(*(_parse_line(*line, dim, path) for line in lines), strict=True)
        matrix = np.concatenate(rows)
    return WordRows(list(words), matrix)


def _parse_line(number: int, line: bytes, dim: int, path: StrPath) -> tuple[bytes, np.ndarray]:
    """The slow way, which finds the line at fault, and takes tabs and words that hold spaces."""
    word, *numbers = line.rsplit(None, dim)
    if len(numbers) < dim and line.startswith(b" "):
        word, numbers = b"", [word, *numbers]
    row = _as_matrix([b" ".join(numbers)], dim)
    if row is None or count_numbers(word):
        raise FormatError(
            f"{os.fspath(path)}, line {number}, is not a word and {dim} finite numbers: "
            "the file is cut short or damaged; get a whole copy"
        )
    return word, row


def _as_matrix(numbers: Any, dim: int) -> np.ndarray | None:
    if not all(row and not row.isspace() for row in numbers):
        return None
    try:
        matrix = np.loadtxt(numbers, np.float32, comments=None, ndmin=2, encoding="ascii")
    except ValueError:
        return None
    return matrix if matrix.shape == (len(numbers), dim) and np.isfinite(matrix).all() else None
