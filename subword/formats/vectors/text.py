"""Vectors as text, a word and its numbers to a line: `.vec` with a header, and GloVe without."""

import codecs
import os
import re
import statistics
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from subword._util.files import StrPath
from subword.errors import FormatError
from subword.formats.binary import MAX_DIM, cut_short, inconsistent, packing, unpacked
from subword.formats.vectors.numbers import could_be_value, count_numbers, has_all_its_digits
from subword.vocab import MAX_SIZE

#: The first line of `.vec` and of word2vec's binary format: the words, and the dimensions.
HEADER = re.compile(rb"(?:\xef\xbb\xbf)?\s*(\d{1,18})[ \t]+(\d{1,18})(?:[ \t\r]*\n|[ \t]*\r)")
#: The bytes read at once, and so the longest line that is sure to be taken.
BLOCK = 2**22

_FIRST_LINE_END = re.compile(rb"\r*\n|\r")
# The lines that show how many numbers a row has, and how they are written.
_SAMPLE_LINES = 9

Line = tuple[int, bytes]


@dataclass(frozen=True, eq=False)
class WordRows:
    """Row i of `matrix` is the vector of word i, whose bytes need not be UTF-8."""

    words: list[bytes]
    matrix: np.ndarray


def read_text_vectors(path: StrPath, *, header: bool) -> WordRows:
    words: list[bytes] = []
    # Grown by what is really there, never by what the header claims.
    values = bytearray()
    expected = dim = None
    sample: list[Line] = []
    with unpacked(path) as stream:
        for lines, is_ended in _line_blocks(stream, path):
            if dim is None and header:
                expected, dim = parse_header(lines.pop(0)[1] + b"\n", path)
            elif dim is None:
                counts = [count_numbers(line) for _, line in lines[:_SAMPLE_LINES]]
                dim = _checked_dim(statistics.mode(counts), path)
            if not lines:
                continue
            block = _parse(lines, dim, path)
            sample = (sample + lines[-_SAMPLE_LINES:])[-_SAMPLE_LINES:]
            if not is_ended:
                _check_last_line(sample, dim, header, path)
            words += block.words
            values += block.matrix.tobytes()
            _check_not_too_many(words, expected, path)
    if expected is not None and len(words) < expected:
        raise cut_short(path, f"after {len(words):,} of its {expected:,} words")
    if not words:
        raise FormatError(f"{os.fspath(path)} holds no vectors")
    if len(words) > 1 and all(map(count_numbers, words)):
        raise inconsistent(path, f"every line has more than the {dim} numbers of a vector")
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


def _check_not_too_many(words: list[bytes], expected: int | None, path: StrPath) -> None:
    if expected is None:
        if len(words) > MAX_SIZE:
            raise inconsistent(path, f"it has more than {MAX_SIZE:,} words")
    # GloVe adds a vector for unknown words, and leaves it out of its count.
    elif words[expected : expected + 2] not in ([], [b"<unk>"]):
        raise inconsistent(path, f"its first line says {expected:,} words, but it has more")


def _check_last_line(sample: list[Line], dim: int, header: bool, path: StrPath) -> None:
    """It has no line end, and a cut through a number leaves a shorter number."""
    number, line = sample[-1]
    *others, last = (field for _, row in sample for field in row.split()[-dim:])
    is_dim_known = header or len(sample) > 1
    lacks_space = len(sample) > 1 and sample[-2][1].rstrip(b"\r").endswith(b" ")
    is_whole = line[-1:].isspace() or (not lacks_space and has_all_its_digits(last, others))
    if not (is_dim_known and is_whole):
        raise FormatError(
            f"{os.fspath(path)}, line {number}, has no final line end, and may be cut short in "
            "its last number; get a whole copy, or if this one is whole, add the line end"
        )


def _line_blocks(stream: Any, path: StrPath) -> Iterator[tuple[list[Line], bool]]:
    """The lines that aren't blank, with their numbers, and whether the last has its line end."""
    rest, number, ends_in_cr = stream.read(3).removeprefix(codecs.BOM_UTF8), 1, None
    spare = BLOCK
    while data := stream.read(BLOCK):
        data = rest + data
        # By the first line, since elsewhere a CR may be part of a word.
        if ends_in_cr is None and (end := _FIRST_LINE_END.search(data)):
            ends_in_cr = end[0] == b"\r"
        if ends_in_cr:
            data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        *lines, rest = data.split(b"\n")
        if block := [line for line in enumerate(lines, number) if line[1].strip()]:
            yield block, True
        number += len(lines)
        if len(rest) > BLOCK:
            raise FormatError(f"{os.fspath(path)}, line {number}, is too long to hold one vector")
        # Blank space may not outweigh the rows, or a small compressed file could go on for ever.
        spare += 2 * sum(len(line) for _, line in block) - (len(data) - len(rest)) + 2 * len(block)
        if spare < 0:
            raise inconsistent(path, "it has megabytes of blank lines")
    if rest.strip():
        yield [(number, rest)], False


def _parse(lines: list[Line], dim: int, path: StrPath) -> WordRows:
    words, _, numbers = zip(*(line.partition(b" ") for _, line in lines), strict=True)
    matrix = None if b"\t" in b"".join(words) else _as_matrix(numbers, dim)
    if matrix is None:
        words, numbers = zip(*(_split_line(*line, dim, path) for line in lines), strict=True)
        matrix = _as_matrix(numbers, dim)
    if matrix is None:
        rows = zip(lines, numbers, strict=True)
        faulty = next(line[0] for line, row in rows if _as_matrix([row], dim) is None)
        raise _not_a_row(faulty, dim, path)
    return WordRows(list(words), matrix)


def _split_line(number: int, line: bytes, dim: int, path: StrPath) -> tuple[bytes, bytes]:
    """The slow way, which takes tabs and words that hold spaces."""
    word, *values = line.rsplit(None, dim)
    if len(values) < dim and line.startswith(b" "):
        word, values = b"", [word, *values]
    if len(values) < dim or b"\r" in word.strip():
        raise _not_a_row(number, dim, path)
    parts = word.split()[1:]
    is_set_apart = b"\t" not in word and line.startswith(b"\t", len(word))
    if parts and not is_set_apart:
        doubts = [could_be_value(part, values) for part in parts]
        # Numbers in the middle of a word are a row that has lost its line end.
        if any(doubts[len(parts) - count_numbers(word) :]) or sum(doubts) >= max(1, dim - 1):
            raise _not_a_row(
                number, dim, path, "it has too many, or its word ends in one like them"
            )
    return word, b" ".join(values)


def _not_a_row(
    number: int, dim: int, path: StrPath, cause: str = "the file is cut short or damaged"
) -> FormatError:
    return FormatError(
        f"{os.fspath(path)}, line {number}, is not a word and {dim} finite numbers: {cause}; "
        "mend that line, or get a whole copy"
    )


def _as_matrix(numbers: Any, dim: int) -> np.ndarray | None:
    if not all(row and not row.isspace() for row in numbers):
        return None
    try:
        matrix = np.loadtxt(numbers, np.float32, comments=None, ndmin=2, encoding="ascii")
    except ValueError:
        return None
    return matrix if matrix.shape == (len(numbers), dim) and np.isfinite(matrix).all() else None
