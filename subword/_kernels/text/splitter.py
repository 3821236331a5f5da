"""The exact rules for where words end, over code points."""

import cython
from cython import Py_ssize_t
from cython.cimports.libc.stdint import int32_t
from cython.cimports.subword._kernels.text import characters as kind

#: In the order of the Rule enum.
RULES = (
    *("whitespace", "fasttext", "spaces", "bert"),
    *("gpt2", "cl100k", "o200k", "llama3", "qwen2", "none", "runs"),
)


def next_word(text: cython.pointer[Cursor], rule: Rule) -> cython.bint:
    """Move `start` and `end` to the word after `end`, if there is one."""
    start = text.end
    drops_gaps: cython.bint = rule <= BERT or rule == WORD_RUNS
    if drops_gaps:
        while start < text.stop and _separates(text, start, rule):
            start += 1
    if start >= text.stop:
        return False
    text.start = start
    if drops_gaps:
        text.end = _plain_word(text, start, rule)
    elif rule == GPT2:
        text.end = _gpt2(text, start)
    elif rule == UNSPLIT:
        text.end = text.stop
    else:
        text.end = _cl100k_or_kin(text, start, rule)
    return True


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _separates(text: cython.pointer[Cursor], place: Py_ssize_t, rule: Rule) -> cython.bint:
    code = text.codes[place]
    if rule == FASTTEXT:
        return code == 0x20 or code == 0 or 0x09 <= code <= 0x0D
    if rule == AT_SPACES:
        return code == 0x20 or _breaks_line(code)
    return text.flags[code] & kind.WHITESPACE


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _plain_word(text: cython.pointer[Cursor], start: Py_ssize_t, rule: Rule) -> Py_ssize_t:
    if rule == BERT:
        return max(start + 1, _run_without(text, start, kind.WHITESPACE | kind.PUNCTUATION))
    if rule == WORD_RUNS:
        if text.flags[text.codes[start]] & kind.WORD:
            return _run_with(text, start, kind.WORD)
        return _run_without(text, start, kind.WHITESPACE | kind.WORD)
    end = start + 1
    while end < text.stop and not _separates(text, end, rule):
        end += 1
    return end


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _gpt2(text: cython.pointer[Cursor], start: Py_ssize_t) -> Py_ssize_t:
    end = _contraction(text, start, False)
    if end > start:
        return end
    body: Py_ssize_t = start + (text.codes[start] == 0x20 and start + 1 < text.stop)
    flags = text.flags[text.codes[body]]
    if flags & (kind.LETTER | kind.NUMBER):
        return _run_with(text, body, flags & (kind.LETTER | kind.NUMBER))
    if not flags & kind.WHITESPACE:
        return _symbols(text, body)
    return _leave_last_space(text, start, _run_with(text, start, kind.WHITESPACE))


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _cl100k_or_kin(text: cython.pointer[Cursor], start: Py_ssize_t, rule: Rule) -> Py_ssize_t:
    code = text.codes[start]
    leads: cython.bint = not (text.flags[code] & (kind.LETTER | kind.NUMBER) or _breaks_line(code))
    end = (
        _o200k_letters(text, start, leads) if rule == O200K else _cl100k_letters(text, start, leads)
    )
    if end > start:
        return end
    digits = 1 if rule == QWEN2 else 3
    while end < min(start + digits, text.stop) and text.flags[text.codes[end]] & kind.NUMBER:
        end += 1
    if end > start:
        return end
    body: Py_ssize_t = start + (code == 0x20)
    end = _symbols(text, body)
    if end > body:
        while _breaks_line(_code_at(text, end)) or (rule == O200K and _code_at(text, end) == 0x2F):
            end += 1
        return end
    end = _run_with(text, start, kind.WHITESPACE)
    # Only cl100k keeps the whitespace at a text's end in one piece.
    if rule != CL100K or end < text.stop:
        for last in range(end, start, -1):
            if _breaks_line(text.codes[last - 1]):
                return last
    return _leave_last_space(text, start, end)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _cl100k_letters(
    text: cython.pointer[Cursor], start: Py_ssize_t, leads: cython.bint
) -> Py_ssize_t:
    end = _contraction(text, start, True)
    if end > start:
        return end
    end = _run_with(text, start + leads, kind.LETTER)
    return end if end > start + leads else start


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _o200k_letters(
    text: cython.pointer[Cursor], start: Py_ssize_t, leads: cython.bint
) -> Py_ssize_t:
    """Capitals then small letters; failing that, capitals alone. Many letters count as both."""
    # A combining mark can be the lead or a letter, and is tried in that order.
    for body in range(start + leads, start - 1, -1):
        capitals = _run_with(text, body, kind.UPPERISH)
        end = _run_with(text, capitals, kind.LOWERISH)
        while end > body and not text.flags[text.codes[end - 1]] & kind.LOWERISH:
            end -= 1
        if end > body:
            return _contraction(text, end, True)
    end = _run_with(text, start + leads, kind.UPPERISH)
    return _contraction(text, end, True) if end > start + leads else start


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _contraction(
    text: cython.pointer[Cursor], start: Py_ssize_t, any_case: cython.bint
) -> Py_ssize_t:
    """The end of 's, 't, 'm, 'd, 're, 've or 'll, or else `start`."""
    if _code_at(text, start) != ord("'"):
        return start
    first, second = _code_at(text, start + 1), _code_at(text, start + 2)
    if any_case:
        # The long s folds to s.
        first, second = ord("s") if first == 0x17F else first | 0x20, second | 0x20
    if first in (ord("s"), ord("t"), ord("m"), ord("d")):
        return start + 2
    if (first in (ord("r"), ord("v")) and second == ord("e")) or first == second == ord("l"):
        return start + 3
    return start


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _leave_last_space(
    text: cython.pointer[Cursor], start: Py_ssize_t, end: Py_ssize_t
) -> Py_ssize_t:
    """A run of whitespace leaves its last character to the word that follows."""
    return end if end == text.stop else max(start + 1, end - 1)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _symbols(text: cython.pointer[Cursor], start: Py_ssize_t) -> Py_ssize_t:
    return _run_without(text, start, kind.WHITESPACE | kind.LETTER | kind.NUMBER)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _run_with(text: cython.pointer[Cursor], end: Py_ssize_t, flags: cython.int) -> Py_ssize_t:
    while end < text.stop and text.flags[text.codes[end]] & flags:
        end += 1
    return end


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _run_without(text: cython.pointer[Cursor], end: Py_ssize_t, flags: cython.int) -> Py_ssize_t:
    while end < text.stop and not text.flags[text.codes[end]] & flags:
        end += 1
    return end


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _code_at(text: cython.pointer[Cursor], place: Py_ssize_t) -> int32_t:
    return text.codes[place] if place < text.stop else -1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _breaks_line(code: int32_t) -> cython.bint:
    return code == 0x0A or code == 0x0D
