"""Sets the punctuation at a token's edges apart from its word.

Raw text has more distinct tokens with marks than without, and each is cut on one thread.
"""

import re
import unicodedata

import cython
from cython import Py_ssize_t, Py_UCS4
from cython.cimports.cpython.unicode import PyUnicode_FromObject

# Unicode calls these punctuation, but they are spelling: __init__, C#, @name, R&, 50%, and/.
_SPELLING = "_#@%&/\\"
# A word owns a doubtful mark if it has it at least this often.
_OWNING_SHARE = 0.8
# A longer word that always has a full stop is not an abbreviation, but always ends its sentence.
_LONGEST_ABBREVIATION = 5
_INITIALS = re.compile(r"(?:[^\W\d_]{1,2}\.)+[^\W\d_]")
# No-break spaces and their kin, and the invisible marks that web pages leave between words.
_PIECES = re.compile(r"[^\s\u200b\u200e\u200f\ufeff]+")
_OPENERS = {")": "(", "]": "[", "}": "{"}
# By code point: 0 until it is first asked about, then 1 for a mark and -1 for any other.
_marks = cython.declare(cython.schar[0x110000])


def is_plain(token: str) -> bool:
    """Whether the token is surely one word, with nothing to set apart."""
    return _is_bare(token) and token.isprintable()


def word(token, lowercase: cython.bint, is_known) -> str:
    text: str = PyUnicode_FromObject(token)
    if not (text.isprintable() or is_known(text)) and len(pieces := _PIECES.findall(text)) == 1:
        text = pieces[0]
    text = text.lower() if lowercase else text
    start, end = _word_in(text, is_known)
    return text[start:end]


def words(token, lowercase: cython.bint, is_known) -> list:
    text: str = PyUnicode_FromObject(token)
    found: list = []
    piece: str
    for piece in [text] if text.isprintable() or is_known(text) else _PIECES.findall(text):
        piece = piece.lower() if lowercase else piece
        start, end = _word_in(piece, is_known)
        _add_runs(found, piece, 0, start)
        found.append(piece[start:end])
        _add_runs(found, piece, end, len(piece))
    return found


def marked_words(counts, min_count) -> dict:
    """The words that nearly always have a doubtful mark, each with its spelling without."""
    by_core: dict = {}
    by_form: dict = {}
    piece: str
    for token, count in counts:
        for piece in [token] if token.isprintable() else _PIECES.findall(token):
            start, end = _core(piece)
            first, last = _with_doubtful(piece, start, end)
            core = piece[start:end]
            by_core[core] = by_core.get(core, 0) + count
            if first != start or last != end:
                both = (piece[first:last], core)
                by_form[both] = by_form.get(both, 0) + count
    return {
        form: bare
        for (form, bare), total in by_form.items()
        if total >= min_count
        and total >= _OWNING_SHARE * by_core[bare]
        and not (form.endswith(".") and len(bare) > _LONGEST_ABBREVIATION)
    }


@cython.cfunc
def _word_in(token: str, is_known) -> tuple[Py_ssize_t, Py_ssize_t]:
    if _is_bare(token) or is_known(token):
        return 0, len(token)
    start, end = _core(token)
    first, last = _with_doubtful(token, start, end)
    if (first != start or last != end) and is_known(token[first:last]):
        return first, last
    return start, end


@cython.cfunc
def _is_bare(token: str) -> cython.bint:
    return not token or (token[0].isalnum() and token[len(token) - 1].isalnum())


@cython.cfunc
def _is_mark(character: Py_UCS4) -> cython.bint:
    code = cython.cast(Py_ssize_t, character)
    if not _marks[code]:
        is_punctuation = unicodedata.category(character)[0] == "P" or character == "`"
        _marks[code] = 1 if is_punctuation and character not in _SPELLING else -1
    return _marks[code] > 0


@cython.cfunc
def _core(token: str) -> tuple[Py_ssize_t, Py_ssize_t]:
    """Where the word lies between its marks. A token that is all marks is one word."""
    start: Py_ssize_t = 0
    end: Py_ssize_t = len(token)
    while start < end and _is_mark(token[start]):
        start += 1
    if start == end:
        return 0, end
    while _is_mark(token[end - 1]):
        end -= 1
    if start and token[start].isdecimal() and token[:start].strip('(["') in ("-", ".", "-."):
        start = len(token[:start].rstrip("-."))  # -5 and .5
    if end == len(token):
        return start, end
    closing: Py_UCS4 = token[end]
    if closing == "." and _INITIALS.fullmatch(token, start, end):
        return start, end + 1  # U.S.
    if closing in ")]}":
        core = token[start:end]
        end += core.count(_OPENERS[token[end : end + 1]]) > core.count(closing)  # f(x)
    return start, end


@cython.cfunc
def _with_doubtful(token: str, start: Py_ssize_t, end: Py_ssize_t) -> tuple[Py_ssize_t, Py_ssize_t]:
    while start and _is_doubtful(token[start - 1]):
        start -= 1
    while end < len(token) and _is_doubtful(token[end]):
        end += 1
    return start, end


@cython.cfunc
@cython.exceptval(check=False)
def _is_doubtful(mark: Py_UCS4) -> cython.bint:
    """Marks that some words own: Mr., 's, .NET, -LRB-, [UNK]."""
    return mark in ".'’-[]"


@cython.cfunc
def _add_runs(found: list, token: str, start: Py_ssize_t, end: Py_ssize_t) -> cython.int:
    for after in range(start + 1, end + 1):
        if after == end or token[after] != token[start]:
            found.append(token[start:after])
            start = after
    return 0
