"""Which kind of vector file this is. Only the content can tell: three of them are named `.bin`."""

import codecs
import re

from subword._util.files import StrPath
from subword.formats.binary import MAX_DIM, unpacked
from subword.formats.safetensors_file import is_tensor_file
from subword.formats.vectors.fasttext import is_fasttext
from subword.formats.vectors.numbers import count_numbers
from subword.formats.vectors.text import HEADER

FORMATS = ("subword", "fasttext", "vec", "glove", "word2vec")

_HEAD = 32 * MAX_DIM
_CONTROL = re.compile(rb"[\0-\x08\x0e-\x1f]")


def detect(path: StrPath) -> str | None:
    """One of FORMATS, or None."""
    with unpacked(path) as stream:
        head = stream.read(_HEAD)
    if is_tensor_file(head):
        return "subword"
    if is_fasttext(head):
        return "fasttext"
    if header := HEADER.match(head):
        body = head[header.end() :]
        is_text = count_numbers(_first_line(body)) >= int(header[2]) or _is_text(body)
        return "vec" if is_text else "word2vec"
    # With a single number, the line is far more likely to be a word's count or a token's rank.
    return "glove" if count_numbers(_first_line(head)) > 1 else None


def _first_line(data: bytes) -> bytes:
    return data.removeprefix(codecs.BOM_UTF8).lstrip().partition(b"\n")[0].partition(b"\r")[0]


def _is_text(data: bytes) -> bool:
    """For a `.vec` whose first vector is at fault, so that the message can name that line."""
    try:
        codecs.getincrementaldecoder("utf-8")().decode(data)
    except UnicodeDecodeError:
        return False
    return _CONTROL.search(data) is None
