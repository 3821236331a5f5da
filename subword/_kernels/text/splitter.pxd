from libc.stdint cimport int32_t, uint16_t

cdef enum Rule:
    AT_WHITESPACE, FASTTEXT, AT_SPACES, BERT, GPT2, CL100K, O200K, LLAMA3, QWEN2, UNSPLIT, WORD_RUNS

cdef struct Cursor:
    const int32_t* codes
    const uint16_t* flags
    Py_ssize_t start, end  # the word found last
    Py_ssize_t stop

cdef bint next_word(Cursor* text, Rule rule) noexcept nogil
