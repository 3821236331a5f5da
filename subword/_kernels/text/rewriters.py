"""Normalising steps that look at more than one character: replacing, stripping and prepending."""

import cython
from cython import Py_ssize_t
from cython.cimports.subword._kernels.base.buffers import Buffer, ints_of
from cython.cimports.subword._kernels.base.texts import PyUnicode_FromKindAndData
from cython.cimports.subword._kernels.text import characters as kind
from cython.cimports.subword._kernels.text.normalizer import (
    Letters,
    Normalizer,
    begin,
    present_in,
    put,
    take_over,
)


@cython.cclass
class Rewriter(Normalizer):
    content: Buffer

    def __init__(self, content, later):
        super().__init__(later, kind.ANY)
        self.content = ints_of(list(map(ord, content)))


@cython.cclass
class Replace(Rewriter):
    """With `takes_runs`, a match goes on over any more copies of its last character."""

    pattern: Buffer
    takes_runs: cython.bint

    def __init__(self, pattern, content, takes_runs, later):
        super().__init__(content, later)
        self.pattern, self.takes_runs = ints_of(list(map(ord, pattern))), takes_runs

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def change(self, text: Letters, present: cython.int) -> cython.int:
        codes, size = text.codes.ints, text.codes.size
        pattern, length = self.pattern.ints, self.pattern.size
        text.is_open |= self.takes_runs and (size == 0 or codes[size - 1] == pattern[0])
        kept: Py_ssize_t = 0
        start: Py_ssize_t = 0
        while start + length <= size:
            end: Py_ssize_t = start
            while end < start + length and codes[end] == pattern[end - start]:
                end += 1
            if end < start + length:
                start += 1
                continue
            while self.takes_runs and end < size and codes[end] == codes[end - 1]:
                end += 1
            if not kept:
                begin(text, size)
            _put_match(self, text, kept, start, end)
            kept = start = end
        return _finish(self, text, kept) if kept else present


@cython.cclass
class ReplaceMatches(Rewriter):
    """`matches` gives the start and end of each in a str: in order, apart, and inside it."""

    matches: object

    def __init__(self, matches, content, later):
        super().__init__(content, later)
        self.matches = matches

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def change(self, text: Letters, present: cython.int) -> cython.int:
        kept: Py_ssize_t = 0
        start: Py_ssize_t
        end: Py_ssize_t
        if not text.codes.size:
            return present
        begin(text, text.codes.size)
        with cython.gil:
            for start, end in self.matches(
                PyUnicode_FromKindAndData(4, text.codes.ints, text.codes.size)
            ):
                if kept <= start <= end <= text.codes.size:
                    _put_match(self, text, kept, start, end)
                    kept = end
        return _finish(self, text, kept)


@cython.cclass
class Prepend(Rewriter):
    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def change(self, text: Letters, present: cython.int) -> cython.int:
        text.is_open |= text.codes.size == 0
        if text.continues or not text.codes.size:
            return present
        begin(text, text.codes.size + self.content.size)
        _put_match(self, text, 0, 0, 0)
        return _finish(self, text, 0)


@cython.cclass
class Strip(Normalizer):
    left: cython.bint
    right: cython.bint

    def __init__(self, left, right, later):
        super().__init__(later, kind.ANY)
        self.left, self.right = left, right

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def change(self, text: Letters, present: cython.int) -> cython.int:
        codes, end = text.codes.ints, text.codes.size
        text.is_open |= end == 0 or self.flags[codes[end - 1]] & kind.WHITESPACE != 0
        while self.right and end and self.flags[codes[end - 1]] & kind.WHITESPACE:
            end -= 1
        text.codes.size = text.origins.size = end
        start: Py_ssize_t = 0
        if self.left and not text.continues:
            while start < end and self.flags[codes[start]] & kind.WHITESPACE:
                start += 1
        if not start:
            return present
        begin(text, end)
        return _finish(self, text, start)


@cython.cfunc
@cython.nogil
def _put_match(
    step: Rewriter, text: Letters, kept: Py_ssize_t, start: Py_ssize_t, end: Py_ssize_t
) -> cython.int:
    """What lies before a match, and then its content, with its last character's origin."""
    for place in range(kept, start):
        put(text, text.codes.ints[place], text.origins.ints[place])
    for place in range(step.content.size):
        put(text, step.content.ints[place], text.origins.ints[max(end - 1, 0)])
    return 0


@cython.cfunc
@cython.nogil
def _finish(step: Normalizer, text: Letters, kept: Py_ssize_t) -> cython.int:
    for place in range(kept, text.codes.size):
        put(text, text.codes.ints[place], text.origins.ints[place])
    take_over(text)
    return present_in(step, text)
