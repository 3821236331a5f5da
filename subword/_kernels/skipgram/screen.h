/* The inner loops of a search that screens words by cosines in 8 bits. vectors/screening.py has the
 * layout and the proof. Without AVX2 there is no such search.
 */
#ifndef SUBWORD_SCREEN_H
#define SUBWORD_SCREEN_H

#include <stddef.h>

#include "machine.h"

#ifdef SW_X86

/* Sums of type __m256i would be cast at each step, and GCC then copies them between registers. */
typedef uint16_t sw_sums __attribute__((vector_size(32)));

/* For four queries and a panel of 32 words: a bit for each rough score that is over its bar.
   Sums of 16 bits may wrap on the way, since each ends in range. */
SW_TARGET_AVX2 static void sw_screen(const uint8_t *panel, const int32_t *queries, ptrdiff_t pairs,
                                     const int16_t *starts, const int16_t *bars, int16_t slack,
                                     uint32_t *passed) {
    sw_sums low[4], high[4];
    for (int q = 0; q < 4; q++) low[q] = high[q] = (sw_sums)_mm256_set1_epi16(starts[q]);
    for (ptrdiff_t pair = 0; pair < pairs; pair++, panel += 64) {
        __m256i first = _mm256_loadu_si256((const __m256i *)panel);
        __m256i second = _mm256_loadu_si256((const __m256i *)(panel + 32));
        for (int q = 0; q < 4; q++) {
            __m256i query = _mm256_set1_epi32(queries[q * pairs + pair]);
            low[q] += (sw_sums)_mm256_maddubs_epi16(first, query);
            high[q] += (sw_sums)_mm256_maddubs_epi16(second, query);
        }
    }
    for (int q = 0; q < 4; q++) {
        __m256i bar = _mm256_subs_epi16(_mm256_set1_epi16(bars[q]), _mm256_set1_epi16(slack));
        __m256i over = _mm256_packs_epi16(_mm256_cmpgt_epi16((__m256i)low[q], bar),
                                          _mm256_cmpgt_epi16((__m256i)high[q], bar));
        passed[q] = _mm256_movemask_epi8(_mm256_permute4x64_epi64(over, 0xD8));
    }
}

SW_TARGET_AVX2 static float sw_dot(const float *a, const float *b, ptrdiff_t dim) {
    __m256 sums = _mm256_setzero_ps();
    ptrdiff_t at = 0;
    for (; at + 8 <= dim; at += 8)
        sums = _mm256_fmadd_ps(_mm256_loadu_ps(a + at), _mm256_loadu_ps(b + at), sums);
    float sum = ((sums[0] + sums[4]) + (sums[2] + sums[6])) +
                ((sums[1] + sums[5]) + (sums[3] + sums[7]));
    for (; at < dim; at++) sum += a[at] * b[at];
    return sum;
}

#else
#define sw_screen(...) abort()
#define sw_dot(...) 0
#endif

#endif
