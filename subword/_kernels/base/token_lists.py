"""Passes over all the tokens of a vocabulary, which make no table and no copy of them."""

import cython
from cython import Py_ssize_t


def count_gaps(tokens: tuple) -> Py_ssize_t:
    """How many are None, or -1 if another is no str or has a lone surrogate."""
    gaps: Py_ssize_t = 0
    character: cython.Py_UCS4
    for token in tokens:
        if token is None:
            gaps += 1
        elif not isinstance(token, str):
            return -1
        else:
            for character in cython.cast(str, token):
                if 0xD800 <= ord(character) <= 0xDFFF:
                    return -1
    return gaps


def last_places(tokens: tuple, wanted: set) -> dict:
    """Where each wanted token is last found, if at all."""
    places = {}
    for place in range(len(tokens) - 1, -1, -1):
        if len(places) == len(wanted):
            break
        if tokens[place] in wanted:
            places.setdefault(tokens[place], place)
    return places


def characters_before(tokens, mark: cython.Py_UCS4) -> set:
    """Those that come just before `mark` in some token."""
    found = set()
    for token in tokens:
        text: str = token
        for place in range(1, len(text)):
            if text[place] == mark:
                found.add(text[place - 1])
    return found
