/* What Cython can't say: builtins, atomics, huge pages and the choice of instruction set. */
#ifndef SUBWORD_MACHINE_H
#define SUBWORD_MACHINE_H

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
#error "subword needs a little-endian processor"
#endif

enum { SW_PORTABLE = 0, SW_AVX2 = 1, SW_AVX512 = 2 };

/* GCC and Clang can compile one function for an instruction set that the rest doesn't assume. */
#if defined(__x86_64__) && defined(__GNUC__)
#include <immintrin.h>
#define SW_X86 1
#define SW_TARGET_AVX2 __attribute__((target("avx2,fma")))
#define SW_TARGET_AVX512 __attribute__((target("avx512f,avx512bw,avx2,fma")))
#endif

/* The best instruction set that this processor has and that SUBWORD_ISA allows. */
static inline int sw_instruction_set(void) {
    int best = SW_PORTABLE;
#ifdef SW_X86
    const char *cap = getenv("SUBWORD_ISA");
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) best = SW_AVX2;
    if (best && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw"))
        best = SW_AVX512;
    if (cap && !strcmp(cap, "portable")) best = SW_PORTABLE;
    if (cap && !strcmp(cap, "avx2") && best > SW_AVX2) best = SW_AVX2;
#endif
    return best;
}

#ifdef __GNUC__
#define sw_prefetch(address) __builtin_prefetch(address)
#define sw_trailing_zeros(bits) __builtin_ctzll(bits)
#else
#include <intrin.h>
#define sw_prefetch(address) ((void)(address))
static inline int sw_trailing_zeros(uint64_t bits) {
    unsigned long index;
    _BitScanForward64(&index, bits);
    return (int)index;
}
#endif

/* For numbers that threads share. `claim` replaces a 32-bit zero, and says whether it did; what was
   written before it is seen after `observe`. `take` adds to 64 bits, and returns what was there. */
#ifdef __GNUC__
#define sw_observe(number) __atomic_load_n(number, __ATOMIC_ACQUIRE)
#define sw_claim(number, value) __sync_bool_compare_and_swap(number, 0, value)
#define sw_take(number, amount) __atomic_fetch_add(number, amount, __ATOMIC_RELAXED)
#else
#ifdef _M_ARM64
#define sw_observe(number) __ldar32((volatile unsigned __int32 *)(number))
#else
#define sw_observe(number) (*(volatile uint32_t *)(number))
#endif
#define sw_claim(number, value) (!_InterlockedCompareExchange((volatile long *)(number), value, 0))
#define sw_take(number, amount) _InterlockedExchangeAdd64((volatile __int64 *)(number), amount)
#endif

/* The least of 32 numbers that are at least 2^23 and under 2^31 - 2^23. Those order as the floats
   with the same bits do, and SSE2 has a minimum only for floats. */
static inline int32_t sw_least_of_32(const int32_t *numbers) {
#if defined(__SSE2__) || defined(_M_X64)
    const float *f = (const float *)numbers;
#define SW_LEAST(at) _mm_min_ps(_mm_loadu_ps(f + at), _mm_loadu_ps(f + at + 4))
    __m128 least =
        _mm_min_ps(_mm_min_ps(SW_LEAST(0), SW_LEAST(8)), _mm_min_ps(SW_LEAST(16), SW_LEAST(24)));
    least = _mm_min_ps(least, _mm_movehl_ps(least, least));
    return _mm_cvtsi128_si32(_mm_castps_si128(_mm_min_ss(least, _mm_shuffle_ps(least, least, 1))));
#else
    int32_t least = numbers[0];
    for (int i = 1; i < 32; i++) least = numbers[i] < least ? numbers[i] : least;
    return least;
#endif
}

static inline uint64_t sw_load32(const void *address) {
    uint32_t value;
    memcpy(&value, address, 4);
    return value;
}

static inline uint64_t sw_load64(const void *address) {
    uint64_t value;
    memcpy(&value, address, 8);
    return value;
}

/* Both halves of the 128-bit product, folded together: a whole hash in one multiplication. */
static inline uint64_t sw_fold(uint64_t a, uint64_t b) {
#ifdef __SIZEOF_INT128__
    unsigned __int128 product = (unsigned __int128)a * b;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
#else
    return (a * b) ^ __umulh(a, b);
#endif
}

/* Zeroed memory that starts on a cache line, or NULL. A large table is read at random, so it asks
   for huge pages: with small ones, nearly every read would also miss the TLB. */
#ifdef _WIN32
static inline void *sw_allocate_pages(size_t size) {
    void *memory = _aligned_malloc(size ? size : 1, 64);
    return memory ? memset(memory, 0, size) : NULL;
}
static inline void sw_free_pages(void *memory, size_t size) { _aligned_free(memory); }
#else
#include <sys/mman.h>
#define SW_HUGE_PAGE ((size_t)2 << 20)
static inline size_t sw_whole_pages(size_t size) {
    return (size + SW_HUGE_PAGE - 1) & ~(SW_HUGE_PAGE - 1);
}
static inline void *sw_allocate_pages(size_t size) {
    void *small;
    char *mapped;
    size_t lead;
    if (size < SW_HUGE_PAGE / 2)
        return posix_memalign(&small, 64, size ? size : 1) ? NULL : memset(small, 0, size);
    size = sw_whole_pages(size);
    mapped = mmap(NULL, size + SW_HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
    if (mapped == MAP_FAILED) return NULL;
    lead = -(size_t)mapped & (SW_HUGE_PAGE - 1);
    if (lead) munmap(mapped, lead);
    munmap(mapped + lead + size, SW_HUGE_PAGE - lead);
#ifdef MADV_HUGEPAGE
    madvise(mapped + lead, size, MADV_HUGEPAGE);
#endif
    return mapped + lead;
}
static inline void sw_free_pages(void *memory, size_t size) {
    if (size < SW_HUGE_PAGE / 2) free(memory);
    else if (memory) munmap(memory, sw_whole_pages(size));
}
#endif

#endif
