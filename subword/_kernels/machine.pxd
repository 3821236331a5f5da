from libc.stdint cimport uint64_t

cdef extern from "machine.h" nogil:
    enum:
        SW_PORTABLE
        SW_AVX2
        SW_AVX512

    int instruction_set "sw_instruction_set"()
    void prefetch "sw_prefetch"(const void* address)
    int trailing_zeros "sw_trailing_zeros"(uint64_t bits)  # bits must not be 0
    uint64_t load64 "sw_load64"(const void* address)
    uint64_t fold "sw_fold"(uint64_t a, uint64_t b)
    void* allocate_pages "sw_allocate_pages"(size_t size)
    void free_pages "sw_free_pages"(void* memory, size_t size)
