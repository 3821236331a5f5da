from libc.stdint cimport int32_t, uint32_t, uint64_t

cdef extern from "machine.h" nogil:
    enum:
        SW_PORTABLE
        SW_AVX2
        SW_AVX512

    int instruction_set "sw_instruction_set"()
    void prefetch "sw_prefetch"(const void* address)
    int trailing_zeros "sw_trailing_zeros"(uint64_t bits)  # bits must not be 0
    uint32_t observe "sw_observe"(uint32_t* number)
    bint claim "sw_claim"(uint32_t* number, uint32_t value)
    uint64_t take "sw_take"(uint64_t* number, uint64_t amount)
    int32_t least_of_32 "sw_least_of_32"(const int32_t* numbers)
    uint64_t load32 "sw_load32"(const void* address)
    uint64_t load64 "sw_load64"(const void* address)
    uint64_t fold "sw_fold"(uint64_t a, uint64_t b)
    void* allocate_pages "sw_allocate_pages"(size_t size)
    void free_pages "sw_free_pages"(void* memory, size_t size)
