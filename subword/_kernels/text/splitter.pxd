from libc.stdint cimport int32_t, uint16_t

from subword._kernels.text cimport characters as kind

cdef enum Rule:
    AT_WHITESPACE, FASTTEXT, AT_SPACES, BERT, GPT2, CL100K, O200K, LLAMA3, QWEN2, UNSPLIT, WORD_RUNS

cdef struct Cursor:
    const int32_t* codes
    const uint16_t* flags
    Py_ssize_t start, end  # the word found last
    Py_ssize_t stop

# Characters that all have `flags` under `mask` are one word, and so they are after a space if it
# `takes_space`. Nothing is known if `mask` is 0.
cdef struct Shape:
    int mask, flags
    bint takes_space

cdef bint next_word(Cursor* text, Rule rule) noexcept nogil

cdef inline Shape word_shape(Rule rule, int touched) noexcept nogil:
    """`touched` has the flags of the characters that may be changed before they are split."""
    cdef Shape shape = Shape(touched | kind.WHITESPACE, 0, False)
    if touched & (kind.ANY | kind.LETTER) or rule in (O200K, WORD_RUNS, UNSPLIT):
        shape.mask = 0
    elif rule == BERT:
        shape.mask |= kind.PUNCTUATION
    elif rule != AT_WHITESPACE:
        shape.mask |= kind.LETTER
        shape.flags, shape.takes_space = kind.LETTER, rule > BERT and not touched
    return shape
