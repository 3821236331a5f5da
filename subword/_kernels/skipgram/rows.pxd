from libc.stdint cimport int32_t

cdef extern from "rows.h" nogil:
    enum:
        GROUP "SW_GROUP"
        SCORES "SW_SCORES"
        MAX_INPUTS "SW_MAX_INPUTS"
        MAX_SCORES "(SW_MAX_INPUTS * SW_SCORES)"
        MAX_LANES "(2 * SW_SCORES)"

    ctypedef struct Wanted "sw_wanted":
        float** next
        float** end
        Py_ssize_t width

    ctypedef struct RowLoops "sw_row_loops":
        int lanes
        void (*gather)(float* total, float* copy, const float* matrix, Py_ssize_t stride,
                       const int32_t* rows, const float* weights, Py_ssize_t count,
                       Py_ssize_t width, Wanted* wanted) noexcept nogil
        void (*scatter)(const float* now, const float* before, float* matrix, Py_ssize_t stride,
                        const int32_t* rows, const float* gains, Py_ssize_t count,
                        Py_ssize_t width, Wanted* wanted) noexcept nogil
        void (*learn)(float** inputs, Py_ssize_t count, float** outputs, const float* labels,
                      const float* rates, float* scores, Py_ssize_t width,
                      Wanted* wanted) noexcept nogil

    void fetch_one "sw_fetch_one"(Wanted* wanted)
    const RowLoops* best_row_loops "sw_best_row_loops"()
