from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint64_t

cdef extern from "compacting.h" nogil:
    enum:
        # Among ids, a place that is empty. A word that will be merged later first takes a place
        # for each of its symbols, so that the words after it need not wait.
        GAP "SW_GAP"

    Py_ssize_t list_bits "sw_list_bits"(
        const uint64_t* masks, Py_ssize_t blocks, int64_t first, int64_t* places, int isa
    )
    Py_ssize_t close_gaps "sw_close_gaps"(
        const int32_t* source, Py_ssize_t count, int32_t* target, int isa
    )
    Py_ssize_t utf8_of_16 "sw_utf8_of_16"(const uint16_t* codes, uint8_t* target, int isa)
