/* Arithmetic on rows of floats, for the vector trainer.
 *
 * This file gives each instruction set a vector type and a few operations on it, and then includes
 * row_loops.h, which holds the loops. So every path is the same source.
 */
#ifndef SUBWORD_ROWS_H
#define SUBWORD_ROWS_H

#include <stddef.h>

#include "machine.h"

#define SW_GROUP 6       /* outputs learned together: with two inputs they fill the registers */
#define SW_SCORES 8      /* floats kept for each input's scores: SW_GROUP, rounded up */
#define SW_MAX_INPUTS 16 /* inputs learned together */
#define SW_LINE 16       /* floats in a cache line */

#ifdef __GNUC__
#define SW_INLINED static inline __attribute__((always_inline))
#define SW_NOT_INLINED static __attribute__((noinline))
#define SW_UNROLLED _Pragma("GCC unroll 16")
#else
#define SW_INLINED static __forceinline
#define SW_NOT_INLINED static __declspec(noinline)
#define SW_UNROLLED
#endif

/* Every row that is read is also written. Asking for it that way takes it from another core's
   cache in one exchange and not two. Compilers use x86's instruction only when told of a model. */
#ifdef SW_X86
#define sw_prefetch_to_write(address) __asm__ volatile("prefetchw %0" : : "m"(*(address)))
#else
#define sw_prefetch_to_write sw_prefetch
#endif

/* Rows that will be needed soon. Every loop fetches one now and then between its sums, because a
   burst of a hundred prefetches stalls the processor. */
typedef struct {
    float **next, **end;
    ptrdiff_t width;
} sw_wanted;

SW_INLINED void sw_fetch_one(sw_wanted *wanted) {
    if (wanted->next < wanted->end) {
        const float *line = *wanted->next++, *end = line + wanted->width;
        for (; line < end; line += SW_LINE) sw_prefetch_to_write(line);
    }
}

typedef struct {
    int lanes;
    void (*gather)(float *sum, float *copy, const float *matrix, ptrdiff_t stride,
                   const int32_t *rows, const float *weights, ptrdiff_t count, ptrdiff_t width,
                   sw_wanted *wanted);
    void (*scatter)(const float *now, const float *before, float *matrix, ptrdiff_t stride,
                    const int32_t *rows, const float *gains, ptrdiff_t count, ptrdiff_t width,
                    sw_wanted *wanted);
    void (*learn)(float **inputs, ptrdiff_t count, float **outputs, const float *labels,
                  const float *rates, float *scores, ptrdiff_t width, sw_wanted *wanted);
} sw_row_loops;

/* Portable: four floats, which compilers turn into SSE2 or NEON. */

#ifdef __GNUC__
typedef float sw_four __attribute__((vector_size(16)));
#define SW_LANE(vector, i) (vector)[i]
#else
typedef struct {
    float lanes[4];
} sw_four;
#define SW_LANE(vector, i) (vector).lanes[i]
#endif

#define SW_EACH_LANE(name, parameters, lane)                   \
    SW_INLINED sw_four sw_four_##name parameters {             \
        sw_four result = {lane(0), lane(1), lane(2), lane(3)}; \
        return result;                                         \
    }
#define SW_SAME(i) value
#define SW_MIN(i) SW_LANE(a, i) < SW_LANE(b, i) ? SW_LANE(a, i) : SW_LANE(b, i)
#define SW_MAX(i) SW_LANE(a, i) > SW_LANE(b, i) ? SW_LANE(a, i) : SW_LANE(b, i)
SW_EACH_LANE(set1, (float value), SW_SAME)
SW_EACH_LANE(min, (sw_four a, sw_four b), SW_MIN)
SW_EACH_LANE(max, (sw_four a, sw_four b), SW_MAX)

#ifdef __GNUC__
#define SW_OPERATOR(name, sign) \
    SW_INLINED sw_four sw_four_##name(sw_four a, sw_four b) { return a sign b; }
#else
#define SW_OPERATOR(name, sign)                                               \
    SW_INLINED sw_four sw_four_##name(sw_four a, sw_four b) {                 \
        for (int i = 0; i < 4; i++) a.lanes[i] = a.lanes[i] sign b.lanes[i]; \
        return a;                                                             \
    }
#endif
SW_OPERATOR(add, +)
SW_OPERATOR(sub, -)
SW_OPERATOR(mul, *)
SW_OPERATOR(div, /)

SW_INLINED sw_four sw_four_fmadd(sw_four a, sw_four b, sw_four c) {
    return sw_four_add(sw_four_mul(a, b), c);
}
SW_INLINED sw_four sw_four_loadu(const float *from) {
    sw_four vector;
    memcpy(&vector, from, sizeof vector);
    return vector;
}
SW_INLINED void sw_four_storeu(float *to, sw_four vector) { memcpy(to, &vector, sizeof vector); }

/* Each path's `totals` writes the sum of each of SW_GROUP vectors, then zeros up to SW_SCORES. */
SW_INLINED void sw_totals_portable(float *to, const sw_four *sums) {
    for (int k = 0; k < SW_GROUP; k++)
        to[k] = (SW_LANE(sums[k], 0) + SW_LANE(sums[k], 2)) +
                (SW_LANE(sums[k], 1) + SW_LANE(sums[k], 3));
    for (int k = SW_GROUP; k < SW_SCORES; k++) to[k] = 0;
}

#define VECTOR sw_four
#define LANES 4
#define OP(name) sw_four_##name
#define PATH(name) sw_##name##_portable
#define TARGET
#include "row_loops.h"

#ifdef SW_X86

SW_TARGET_AVX2 SW_INLINED void sw_totals_avx2(float *to, const __m256 *sums) {
    __m256 low = _mm256_hadd_ps(_mm256_hadd_ps(sums[0], sums[1]), _mm256_hadd_ps(sums[2], sums[3]));
    __m256 high = _mm256_hadd_ps(_mm256_hadd_ps(sums[4], sums[5]), _mm256_setzero_ps());
    _mm256_storeu_ps(to, _mm256_add_ps(_mm256_permute2f128_ps(low, high, 0x20),
                                       _mm256_permute2f128_ps(low, high, 0x31)));
}

#define VECTOR __m256
#define LANES 8
#define OP(name) _mm256_##name##_ps
#define PATH(name) sw_##name##_avx2
#define TARGET SW_TARGET_AVX2
#include "row_loops.h"

SW_TARGET_AVX512 SW_INLINED void sw_totals_avx512(float *to, const __m512 *sums) {
    __m256 halves[SW_GROUP];
    for (int k = 0; k < SW_GROUP; k++) {
        __m256d upper = _mm512_extractf64x4_pd(_mm512_castps_pd(sums[k]), 1);
        halves[k] = _mm256_add_ps(_mm512_castps512_ps256(sums[k]), _mm256_castpd_ps(upper));
    }
    sw_totals_avx2(to, halves);
}

#define VECTOR __m512
#define LANES 16
#define OP(name) _mm512_##name##_ps
#define PATH(name) sw_##name##_avx512
#define TARGET SW_TARGET_AVX512
#include "row_loops.h"

#endif

static const sw_row_loops *sw_best_row_loops(void) {
#ifdef SW_X86
    if (sw_instruction_set() == SW_AVX512) return &sw_loops_avx512;
    if (sw_instruction_set() == SW_AVX2) return &sw_loops_avx2;
#endif
    return &sw_loops_portable;
}

#endif
