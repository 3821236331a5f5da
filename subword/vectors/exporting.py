"""Writing vectors for other tools."""

import os
import re

from subword._util.checks import check_bool, check_choice
from subword._util.files import StrPath
from subword.errors import FormatError
from subword.formats.vectors.text import WordRows, write_text_vectors
from subword.formats.vectors.word2vec import write_word2vec
from subword.text.splitting import Splitting
from subword.tokenizers.base import Tokenizer
from subword.tokenizers.charngram import CharNGram
from subword.vectors.fasttext import encode_words, to_fasttext
from subword.vectors.subwords import is_hashed
from subword.vectors.table import blocks
from subword.vectors.vectors import WORD_BLOCK, Vectors

FORMATS = ("fasttext", "vec", "glove", "word2vec")

_SEPARATOR = re.compile(r"[ \t-\r]")
_SUFFIX = re.compile(r"\.(bin|vec)(?:\.(?:gz|bz2|xz|zst))?\Z", re.IGNORECASE)


def format_named_by(path: StrPath) -> str | None:
    """The format that fastText's users mean by this name, if any.

    >>> format_named_by("m.bin"), format_named_by("m.vec.gz"), format_named_by("m.vectors")
    ('fasttext', 'vec', None)
    """
    suffix = _SUFFIX.search(os.fspath(path))
    return None if suffix is None else {"bin": "fasttext", "vec": "vec"}[suffix[1].lower()]


def check_format_holds(
    format: str,
    *,
    tokenizer: Tokenizer | None = None,
    combine: str = "mean",
    subwords: bool = True,
    approximate: bool = False,
) -> None:
    """Refuse a format that would give other vectors than a model with these training options."""
    if check_choice("format", format, FORMATS) != "fasttext" or not subwords:
        return
    if tokenizer is not None and not is_hashed(tokenizer):
        kind = "an exact n-gram dictionary" if isinstance(tokenizer, CharNGram) else None
        raise FormatError(
            f"fastText's .bin holds hashed n-grams, so it can't hold vectors made with "
            f"{kind or type(tokenizer).__name__}; write a .vec, or our own format"
        )
    if approximate:
        return
    if combine == "sum":
        raise _inexact("sums of subwords, since fastText takes their mean")
    if tokenizer is not None and tokenizer.splitting != Splitting("fasttext"):
        raise _inexact("lowercase or normalization, so fastText would give other vectors")


def _inexact(what: str) -> FormatError:
    return FormatError(
        f"fastText's .bin can't hold {what}; write a .vec or our own format, or accept that with "
        "export(approximate=True) in Python"
    )


def export(vectors: Vectors, path: StrPath, format: str, approximate: bool) -> None:
    check_format_holds(
        format,
        tokenizer=vectors._tokenizer,
        combine=vectors.combine,
        subwords=vectors._tokenizer is not None,
        approximate=check_bool("approximate", approximate),
    )
    if len(vectors) == 0:
        raise FormatError("there are no words to export")
    if format == "fasttext":
        if vectors._line_rules is not None and not approximate:
            raise _inexact("this supervised model's sentence vectors without its classifier")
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
