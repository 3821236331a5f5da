from libc.stdint cimport int16_t, int32_t, uint8_t, uint32_t

cdef extern from "screen.h" nogil:
    void screen "sw_screen"(const uint8_t* panel, const int32_t* queries, Py_ssize_t pairs,
                            const int16_t* starts, const int16_t* bars, int16_t slack,
                            uint32_t* passed)
    float dot "sw_dot"(const float* a, const float* b, Py_ssize_t dim)
