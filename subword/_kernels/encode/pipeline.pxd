from libc.stdint cimport int32_t, uint8_t

from subword._kernels.text.added_tokens cimport TokenFinder
from subword._kernels.base.buffers cimport Buffer
from subword._kernels.tables.cache cimport Cache
from subword._kernels.tables.pair_table cimport PairTable
from subword._kernels.models.model cimport Cut, Model
from subword._kernels.text.normalizer cimport Letters, Normalizer
from subword._kernels.text.splitter cimport Rule

cdef enum Prefixing:
    NEVER, FIRST, ALWAYS

cdef enum Cutting:
    NOWHERE, INTO_WORDS, AT_SEAMS

cdef class Marks:
    cdef int32_t mark
    cdef Prefixing prefixing
    cdef Cutting cutting
    cdef PairTable joined
    cdef object patterns

cdef class Rules:
    cdef Normalizer normalizer
    cdef Rule rule
    cdef object borders, patterns
    cdef bint has_patterns, prefix_space, offsets_touch
    cdef Marks marks
    cdef TokenFinder raw_tokens, normalized_tokens

cdef class Pipeline:
    cdef Rules rules
    cdef Model model
    cdef Cut word
    cdef Cache words, traced_words
    cdef Letters raw, stretch, prefixed, marked
    cdef Buffer pieces, marked_pieces
    cdef int32_t word_number

    cdef int encode_text(self, const uint8_t* text, Py_ssize_t length, int kinds) except -1 nogil
    cdef int encode_span(self, const uint8_t* text, Py_ssize_t length) except -1 nogil
    cdef int read_span(self, const uint8_t* text, Py_ssize_t length, bint continues) except -1 nogil
    cdef int encode_read(self, bint is_kept) except -1 nogil

cdef int check_length(Py_ssize_t length) except -1 nogil
