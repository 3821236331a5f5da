# cython: infer_types=True
"""The passes over a vocabulary that loading makes."""

import cython
import numpy as np
from cython.cimports.cpython.object import PyObject
from cython.cimports.libc.stdint import int32_t
from cython.cimports.subword._kernels.base.buffers import address
from cython.cimports.subword._kernels.base.texts import PyUnicode_Check, PyUnicode_IS_ASCII


def number_tokens(tokens: tuple):
    """Each token's last place, and whether all but None are text without a lone surrogate."""
    ids: dict = {}
    are_text: cython.bint = True
    character: cython.Py_UCS4
    for id in range(len(tokens)):
        token = tokens[id]
        ids[token] = id
        if not PyUnicode_Check(token):
            are_text &= token is None
        elif not PyUnicode_IS_ASCII(cython.cast(cython.pointer[PyObject], token)):
            for character in cython.cast(str, token):
                are_text &= not 0xD800 <= ord(character) < 0xE000
    return ids, are_text


def edge_characters(tokens: tuple):
    """Two rows: the code points with which each token starts and ends, or 0 if it has none."""
    count = len(tokens)
    rows = np.zeros((2, count), np.int32)
    edges = cython.cast(cython.pointer[int32_t], address(rows, 4))
    for id in range(count):
        if tokens[id]:
            token = cython.cast(str, tokens[id])
            edges[id], edges[count + id] = ord(token[0]), ord(token[len(token) - 1])
    return rows
