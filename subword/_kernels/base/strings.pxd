from cpython.unicode cimport PyUnicode_DecodeUTF8, PyUnicode_FromKindAndData
from libc.stdint cimport int32_t, uint8_t
from libc.string cimport memcmp

from subword._kernels.base.utf8 cimport read_character, write_character

cdef inline object decoded(const uint8_t* source, Py_ssize_t length):
    """Strict UTF-8. Python's decoder makes a str up to three times, which is slow for a token."""
    cdef int32_t codes[64]
    cdef uint8_t again[4 * 64]
    cdef Py_ssize_t at = 0, size = 0, count = 0
    while at < length <= 64:
        at += read_character(source + at, length - at, codes + count)
        if 0xD800 <= codes[count] <= 0xDFFF:
            break
        size += write_character(again + size, codes[count])
        count += 1
    if size == length and not memcmp(source, again, size):
        return PyUnicode_FromKindAndData(4, codes, count)
    return PyUnicode_DecodeUTF8(<const char*>source, length, NULL)
