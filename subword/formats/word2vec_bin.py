"""word2vec's binary format: a header line, then each word, a space and its float32 values.

The original tool puts a line feed after each vector, and gensim does not.
"""

from collections.abc import Iterable

import numpy as np

from subword._files import StrPath
from subword.formats.packed import cut_short, inconsistent, packing, unpacked
from subword.formats.vec_text import BLOCK, WordRows, parse_header


def read_word2vec(path: StrPath) -> WordRows:
    words: list[bytes] = []
    # Grown by what is really there, never by what the header claims.
    values = bytearray()
    with unpacked(path) as stream:
        data = stream.read(BLOCK)
        count, dim = parse_header(data, path)
        position = data.index(b"\n") + 1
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
        if (data[position:] + stream.read(BLOCK)).strip():
            raise inconsistent(path, f"it goes on after the {count:,} words of its first line")
    return WordRows(words, np.frombuffer(values, "<f4").reshape(count, dim))


def write_word2vec(path: StrPath, blocks: Iterable[WordRows], shape: tuple[int, int]) -> None:
    with packing(path) as file:
        file.write(b"%d %d\n" % shape)
        for block in blocks:
            for word, row in zip(block.words, block.matrix.astype("<f4"), strict=True):
                file.write(b"%b %b\n" % (word, row.tobytes()))
