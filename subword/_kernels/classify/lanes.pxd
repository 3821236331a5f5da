# Four floats at once, which compilers turn into SSE2 or NEON.
cdef extern from "rows.h" nogil:
    ctypedef struct Four "sw_four":
        pass

    Four load "sw_four_loadu"(const float* source)
    void store "sw_four_storeu"(float* target, Four values)
    Four splat "sw_four_set1"(float value)
    Four add "sw_four_add"(Four a, Four b)
    Four multiply_add "sw_four_fmadd"(Four a, Four b, Four c)
