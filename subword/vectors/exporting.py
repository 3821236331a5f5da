"""Writing vectors for other tools."""

import re

from subword._checks import check_choice
from subword._files import StrPath
from subword.errors import FormatError
from subword.formats.vec_text import WordRows, write_text_vectors
from subword.formats.word2vec_bin import write_word2vec
from subword.vectors.fasttext import encode_words, to_fasttext
from subword.vectors.rows import blocks
from subword.vectors.vectors import WORD_BLOCK, Vectors

FORMATS = ("fasttext", "vec", "glove", "word2vec")

_SEPARATOR = re.compile(r"[ \t-\r]")


def export(vectors: Vectors, path: StrPath, format: str) -> None:
    check_choice("format", format, FORMATS)
    if len(vectors) == 0:
        raise FormatError("there are no words to export")
    if format == "fasttext":
        to_fasttext(vectors, path)
        return
    for word in vectors:
        if not word or _SEPARATOR.search(word):
            raise FormatError(
                f'the "{format}" format ends a word at white space, so it can\'t hold {word!r}; '
                "use save()"
            )
    parts = (vectors._words_in(block) for block in blocks(len(vectors), WORD_BLOCK))
    rows = (WordRows(encode_words(vectors, words), vectors[words]) for words in parts)
    if format == "word2vec":
        write_word2vec(path, rows, (len(vectors), vectors.dim))
    else:
        write_text_vectors(path, rows, (len(vectors), vectors.dim), header=format == "vec")
