"""Setting punctuation apart from words, the plain way: the twin of _kernels/text/punctuation.py."""

import re
import unicodedata
from collections import defaultdict
from itertools import groupby

_SPELLING = "_#@%&/\\"
_DOUBTFUL = ".'’-[]"
_OWNING_SHARE = 0.8
_LONGEST_ABBREVIATION = 5
_INITIALS = re.compile(r"(?:[^\W\d_]{1,2}\.)+[^\W\d_]")
_PIECES = re.compile(r"[^\s\u200b\u200e\u200f\ufeff]+")
_OPENERS = {")": "(", "]": "[", "}": "{"}


def word(token, lowercase, is_known):
    pieces = _pieces(token, is_known)
    return _cut(pieces[0] if len(pieces) == 1 else token, lowercase, is_known)[1]


def words(token, lowercase, is_known):
    found = []
    for piece in _pieces(token, is_known):
        before, core, after = _cut(piece, lowercase, is_known)
        found += [*_runs(before), core, *_runs(after)]
    return found


def marked_words(counts, min_count):
    by_core, by_form = defaultdict(int), defaultdict(int)
    for token, count in counts:
        for piece in _PIECES.findall(token) if not token.isprintable() else [token]:
            start, end = _core(piece)
            first, last = _with_doubtful(piece, start, end)
            by_core[piece[start:end]] += count
            if (first, last) != (start, end):
                by_form[piece[first:last], piece[start:end]] += count
    return {
        form: core
        for (form, core), count in by_form.items()
        if count >= max(min_count, _OWNING_SHARE * by_core[core])
        and not (form.endswith(".") and len(core) > _LONGEST_ABBREVIATION)
    }


def _pieces(token, is_known):
    return [token] if token.isprintable() or is_known(token) else _PIECES.findall(token)


def _cut(token, lowercase, is_known):
    token = token.lower() if lowercase else token
    if is_known(token):
        return "", token, ""
    start, end = _core(token)
    first, last = _with_doubtful(token, start, end)
    if is_known(token[first:last]):
        start, end = first, last
    return token[:start], token[start:end], token[end:]


def _is_mark(character):
    is_punctuation = unicodedata.category(character)[0] == "P" or character == "`"
    return is_punctuation and character not in _SPELLING


def _core(token):
    """Where the word lies between its marks. A token that is all marks is one word."""
    start, end = 0, len(token)
    while start < end and _is_mark(token[start]):
        start += 1
    if start == end:
        return 0, end
    while _is_mark(token[end - 1]):
        end -= 1
    if start and token[start].isdecimal() and token[:start].strip('(["') in ("-", ".", "-."):
        start = len(token[:start].rstrip("-."))  # -5 and .5
    if token[end : end + 1] == "." and _INITIALS.fullmatch(token, start, end):
        return start, end + 1  # U.S.
    closing = token[end : end + 1]
    if closing in _OPENERS:
        core = token[start:end]
        end += core.count(_OPENERS[closing]) > core.count(closing)  # f(x)
    return start, end


def _with_doubtful(token, start, end):
    return len(token[:start].rstrip(_DOUBTFUL)), len(token) - len(token[end:].lstrip(_DOUBTFUL))


def _runs(marks):
    return ["".join(run) for _, run in groupby(marks)]
