"""word2vec's binary format: a header line, then each word, a space and its float32 values.

The original tool puts a line feed after each vector, and gensim does not.
"""

import os
import re
from collections.abc import Iterable

import numpy as np

from subword._util.files import StrPath
from subword.errors import FormatError
from subword.formats.binary import cut_short, inconsistent, packing, unpacked
from subword.formats.vectors.text import BLOCK, WordRows, parse_header

_MORE_OF_A_WORD = re.compile(rb"[^\0- ]* ")
# A word's first bytes lie in these columns, when they are taken for numbers.
_FIRST_COLUMNS = 16


def read_word2vec(path: StrPath) -> WordRows:
    words: list[bytes] = []
    # Grown by what is really there, never by what the header claims.
    values = bytearray()
    with unpacked(path) as stream:
        data = stream.read(BLOCK)
        count, dim = parse_header(data, path)
        position = len(data) - len(data.lstrip())
        position = data.find(b"\n", position) + 1
        while len(words) < count:
            space = data.find(b" ", position)
            end = space + 1 + 4 * dim
            if space >= 0 and end <= len(data):
                words.append(data[position:space].lstrip(b"\n"))
                values += data[space + 1 : end]
                position = end
            elif len(data) - position > BLOCK:
                raise inconsistent(path, f"word {len(words) + 1:,} has no end")
            elif more := stream.read(BLOCK):
                data, position = data[position:] + more, 0
            else:
                raise cut_short(path, f"after {len(words):,} of its {count:,} words")
        matrix = np.frombuffer(values, "<f4").reshape(count, dim)
        _refuse_words_with_spaces(words, matrix, path)
        if (data[position:] + stream.read(BLOCK)).strip() or stream.read(1):
            raise inconsistent(path, f"it goes on after the {count:,} words of its first line")
    return WordRows(words, matrix)


def write_word2vec(path: StrPath, blocks: Iterable[WordRows], shape: tuple[int, int]) -> None:
    with packing(path) as file:
        file.write(b"%d %d\n" % shape)
        for block in blocks:
            for word, row in zip(block.words, block.matrix.astype("<f4"), strict=True):
                file.write(b"%b %b\n" % (word, row.tobytes()))


def _refuse_words_with_spaces(words: list[bytes], matrix: np.ndarray, path: StrPath) -> None:
    """gensim writes these. The rest of such a word passes for numbers, and shifts the real ones."""
    for row in np.flatnonzero(_has_wild_values(matrix[:, :_FIRST_COLUMNS])).tolist():
        data, end = matrix[row].tobytes(), 0
        while more := _MORE_OF_A_WORD.match(data, end):
            end = more.end()
            shifted = np.frombuffer(data[end:], "<f4", (len(data) - end) // 4)
            word = (words[row] + b" " + data[: end - 1]).decode(errors="replace")
            if "\ufffd" not in word and not _has_wild_values(shifted):
                raise FormatError(
                    f"{os.fspath(path)} has a word with a space, {word[:40]!r}, which word2vec's "
                    "binary format can't hold; save the vectors as text"
                )


def _has_wild_values(values: np.ndarray) -> np.ndarray:
    """By row, whether a value is far beyond what training gives, as most random bytes are."""
    sizes = values.view("<u4") & np.uint32(2**31 - 1)
    low, high = np.array([1e-12, 1e6], "<f4").view("<u4")
    return np.asarray(((sizes - low > high - low) & (sizes != 0)).any(axis=-1))
