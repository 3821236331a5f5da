from libc.stdint cimport int64_t, uint8_t, uint64_t

from subword._kernels.base.buffers cimport Buffer

cdef extern from "byte_classes.h" nogil:
    ctypedef struct Classes "sw_classes":
        uint64_t space, newline, low, letter, digit, apostrophe, high, wide_lead

    void classify "sw_classify"(const uint8_t* text, size_t blocks, Classes* classes, int isa)

cdef enum:
    WINDOW = 1024  # bytes: a few hundred spans, whose entries fit in the first-level cache together
    WINDOW_BLOCKS = 16

cdef enum Borders:
    NO_BORDERS, BLANKS, BLANKS_AND_PUNCTUATION, GPT2_BORDERS, BYTE_LEVEL_BORDERS, MARKED_SPACES

cdef class BorderFinder:
    cdef Borders kind
    cdef int isa
    cdef Classes classes[WINDOW_BLOCKS + 1]  # the first is the last block of the window before

    cdef Py_ssize_t find(
        self, Buffer text, Py_ssize_t start, int64_t* text_ends, int64_t* ends
    ) noexcept nogil
