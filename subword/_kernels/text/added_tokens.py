"""Finds special and added tokens in a text: the leftmost, and then the longest."""

import cython
from cython import Py_ssize_t
from cython.cimports.libc.stdint import uint8_t
from cython.cimports.libc.string import memchr
from cython.cimports.subword._kernels.base.buffers import Buffer, push
from cython.cimports.subword._kernels.tables.trie import Trie, Walk, step
from cython.cimports.subword._kernels.text import characters as kind
from cython.cimports.subword._kernels.text.normalizer import character_flags


@cython.final
@cython.cclass
class TokenFinder:
    def __init__(self, tokens: list):
        """`tokens` has the spelling to look for, and the AddedToken, of each."""
        tokens = [(spelling, token) for spelling, token in tokens if spelling]
        self.trie = Trie([spelling for spelling, _ in tokens], list(range(len(tokens))), [])
        self.ids, self.options = Buffer(4), Buffer(4)
        self.flags = character_flags()
        first_bytes = set()
        for spelling, token in tokens:
            own_kind: cython.int = SPECIAL if token.special else ORDINARY
            self.kinds |= own_kind
            push(self.ids, token.id)
            push(
                self.options,
                own_kind
                | token.single_word * SINGLE_WORD
                | token.between_spaces * BETWEEN_SPACES
                | token.lstrip * LSTRIP
                | token.rstrip * RSTRIP,
            )
            data = spelling.encode()
            first_bytes.add(data[0])
            self.first_bytes[data[0]] |= own_kind
            for second in data[1:2] or range(256):
                self.second_bytes[second] |= own_kind
        self.only_first_byte = first_bytes.pop() if len(first_bytes) == 1 else -1

    def may_occur(
        self, text: cython.pointer[cython.const[uint8_t]], length: Py_ssize_t, kinds: cython.int
    ) -> cython.bint:
        """False only if no token is in the text. It reads one byte past the end."""
        place: Py_ssize_t = 0
        while place < length and kinds & self.kinds:
            if self.only_first_byte >= 0:
                found = memchr(text + place, self.only_first_byte, length - place)
                if not found:
                    break
                place = cython.cast(cython.pointer[uint8_t], found) - text
            if self.first_bytes[text[place]] & self.second_bytes[text[place + 1]] & kinds:
                return True
            place += 1
        return False

    def find(
        self, text: Buffer, start: Py_ssize_t, kinds: cython.int, match: cython.pointer[Match]
    ) -> cython.bint:
        """The first token of these kinds from `start` on, among the code points of `text`."""
        place = start
        while place < text.size and kinds & self.kinds:
            row = _longest_at(self, text, place, kinds, match)
            if row < 0:
                place += 1
                continue
            options, place = self.options.ints[row], match.end
            # As in Hugging Face, the search goes on after a match that is discarded.
            if options & SINGLE_WORD and (
                _has(self, text, match.start - 1, kind.WORD) or _has(self, text, place, kind.WORD)
            ):
                continue
            while (
                options & LSTRIP
                and match.start > start
                and _has(self, text, match.start - 1, kind.WHITESPACE)
            ):
                match.start -= 1
            while options & RSTRIP and _has(self, text, match.end, kind.WHITESPACE):
                match.end += 1
            match.id = self.ids.ints[row]
            return True
        return False


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _longest_at(
    finder: TokenFinder,
    text: Buffer,
    start: Py_ssize_t,
    kinds: cython.int,
    match: cython.pointer[Match],
) -> Py_ssize_t:
    longest: Py_ssize_t = -1
    walk: Walk = finder.trie.root
    for place in range(start, text.size):
        if not step(finder.trie, cython.address(walk), text.ints[place]):
            break
        row = walk.node.id
        if row < 0 or not finder.options.ints[row] & kinds:
            continue
        if not finder.options.ints[row] & BETWEEN_SPACES or (
            (start == 0 or _has(finder, text, start - 1, kind.WHITESPACE))
            and (place + 1 == text.size or _has(finder, text, place + 1, kind.WHITESPACE))
        ):
            longest, match.start, match.end = row, start, place + 1
    return longest


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _has(finder: TokenFinder, text: Buffer, place: Py_ssize_t, flag: cython.int) -> cython.bint:
    return 0 <= place < text.size and finder.flags[text.ints[place]] & flag != 0
