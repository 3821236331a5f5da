# cython: infer_types=True
"""The passes over a model's merges that loading makes. A large model has 200,000 of them."""

import cython

from subword._kernels import NOT_COMPILED

if not cython.compiled:
    raise ImportError(NOT_COMPILED)

import numpy as np
from cython.cimports.libc.stdint import int32_t
from cython.cimports.subword._kernels.buffers import address


def pair_up(merges: list, spaced: cython.bint) -> list:
    """Each merge as a tuple, up to the first that is not two tokens. `spaced` allows "a b"."""
    pairs = []
    for merge in merges:
        if spaced and type(merge) is str:
            text: str = merge
            space = text.find(" ")
            if not 0 < space < len(text) - 1 or text.find(" ", space + 1) >= 0:
                break
            halves: object = text[:space], text[space + 1 :]
            # Two strings make no cycle, and the collector would visit every pair several times.
            PyObject_GC_UnTrack(halves)
            pairs.append(halves)
            continue
        if type(merge) is not tuple and type(merge) is not list:
            break
        pair: tuple = tuple(merge)
        if len(pair) != 2 or not _is_token(pair[0]) or not _is_token(pair[1]):
            break
        pairs.append(pair)
    return pairs


def find_merge_ids(pairs: tuple, ids: dict, join):
    """Three rows: the ids of each merge's left token, right token and result."""
    count = len(pairs)
    rows = np.empty((3, count), np.int32)
    found = cython.cast(cython.pointer[int32_t], address(rows, 4))
    for place in range(count):
        left, right = pairs[place]
        found[place], found[count + place] = ids[left], ids[right]
        found[2 * count + place] = ids[join(left, right)]
    return rows


def meeting_characters(pairs: tuple) -> list:
    """The distinct strings of two characters that lie across the seam of a merge."""
    seams = set()
    left: str
    right: str
    for left, right in pairs:
        last: cython.longlong = ord(left[len(left) - 1])
        seams.add(last << 21 | ord(right[0]))
    return [chr(seam >> 21) + chr(seam & 0x1FFFFF) for seam in seams]


@cython.cfunc
@cython.inline
def _is_token(token) -> cython.bint:
    return type(token) is str and len(token) > 0
