/* Loops that keep some of their items and close the rest up, with no branch on which they keep.
 * Each takes the instruction set to use. */
#ifndef SUBWORD_COMPACTING_H
#define SUBWORD_COMPACTING_H

#include <stddef.h>

#include "machine.h"

#define SW_GAP (-1)

#ifdef SW_X86
/* For each byte, the places of its set bits: a byte for each, the lowest first. */
#define SW_PLACE(b, i) ((uint64_t)((b) >> i & 1) * i << 8 * __builtin_popcount((b) % (1 << i)))
#define SW_PLACES_1(b)                                                                   \
    SW_PLACE(b, 1) | SW_PLACE(b, 2) | SW_PLACE(b, 3) | SW_PLACE(b, 4) | SW_PLACE(b, 5) | \
        SW_PLACE(b, 6) | SW_PLACE(b, 7),
#define SW_PLACES_4(b) SW_PLACES_1(b) SW_PLACES_1(b + 1) SW_PLACES_1(b + 2) SW_PLACES_1(b + 3)
#define SW_PLACES_16(b) SW_PLACES_4(b) SW_PLACES_4(b + 4) SW_PLACES_4(b + 8) SW_PLACES_4(b + 12)
#define SW_PLACES_64(b) \
    SW_PLACES_16(b) SW_PLACES_16(b + 16) SW_PLACES_16(b + 32) SW_PLACES_16(b + 48)
static const uint64_t sw_places[256] = {
    SW_PLACES_64(0) SW_PLACES_64(64) SW_PLACES_64(128) SW_PLACES_64(192)};
#define SW_EIGHT_BYTES(at) _mm_loadl_epi64((const __m128i *)(at))

SW_TARGET_AVX2 static inline ptrdiff_t sw_list_bits_avx2(const uint64_t *masks, ptrdiff_t blocks,
                                                         int64_t first, int64_t *places) {
    int64_t *next = places;
    __m256i base = _mm256_set1_epi64x(first);
    for (ptrdiff_t block = 0; block < blocks; block++)
        for (int i = 0; i < 8; i++) {
            uint8_t byte = ((const uint8_t *)(masks + block))[i];
            for (int half = 0; half < 2; half++) {
                __m128i four = _mm_cvtsi32_si128(sw_load32((char *)(sw_places + byte) + 4 * half));
                _mm256_storeu_si256((__m256i *)next + half, _mm256_cvtepu8_epi64(four) + base);
            }
            next += __builtin_popcount(byte);
            base += _mm256_set1_epi64x(8);
        }
    return next - places;
}

SW_TARGET_AVX2 static inline ptrdiff_t sw_close_gaps_avx2(const int32_t *source, ptrdiff_t eights,
                                                          int32_t *target) {
    ptrdiff_t kept = 0;
    for (; eights--; source += 8) {
        __m256i ids = _mm256_loadu_si256((const __m256i *)source);
        __m256i gaps = _mm256_cmpeq_epi32(ids, _mm256_set1_epi32(SW_GAP));
        int wanted = _mm256_movemask_ps(_mm256_castsi256_ps(gaps)) ^ 0xFF;
        __m256i order = _mm256_cvtepu8_epi32(SW_EIGHT_BYTES(sw_places + wanted));
        _mm256_storeu_si256((__m256i *)(target + kept), _mm256_permutevar8x32_epi32(ids, order));
        kept += __builtin_popcount(wanted);
    }
    return kept;
}

/* Each character has a lane of four bytes, and its UTF-8 ends in the third. */
SW_TARGET_AVX2 static inline ptrdiff_t sw_utf8_of_16_avx2(const uint16_t *codes, uint8_t *target) {
#define SW_ALL(value) _mm256_set1_epi32(value)
    ptrdiff_t written = 0;
    for (int half = 0; half < 16; half += 8) {
        __m256i code = _mm256_cvtepu16_epi32(_mm_loadu_si128((const __m128i *)(codes + half)));
        __m256i is_surrogate = _mm256_cmpeq_epi32(code & SW_ALL(0xF800), SW_ALL(0xD800));
        __m256i has_two = _mm256_cmpgt_epi32(code, SW_ALL(0x7F));
        __m256i has_three = _mm256_cmpgt_epi32(code, SW_ALL(0x7FF));
        __m256i low = _mm256_slli_epi32(code & SW_ALL(0x3F), 16);
        __m256i three = _mm256_srli_epi32(code, 12) | _mm256_slli_epi32(code & SW_ALL(0xFC0), 2) |
                        low | SW_ALL(0x8080E0) | _mm256_andnot_si256(has_three, SW_ALL(0x4000));
        __m256i bytes = _mm256_blendv_epi8(_mm256_slli_epi32(code, 16), three, has_two);
        uint32_t wanted = _mm256_movemask_epi8(SW_ALL(0xFF0000) | (has_two & SW_ALL(0xFF00)) |
                                               (has_three & SW_ALL(0xFF)));
        uint64_t pairs[4];
        if (_mm256_movemask_epi8(is_surrogate)) return 0;
        _mm256_storeu_si256((__m256i *)pairs, bytes);
        for (int i = 0; i < 4; i++, wanted >>= 8) {
            __m128i order = SW_EIGHT_BYTES(sw_places + (uint8_t)wanted);
            _mm_storel_epi64((__m128i *)(target + written),
                             _mm_shuffle_epi8(SW_EIGHT_BYTES(pairs + i), order));
            written += __builtin_popcount((uint8_t)wanted);
        }
    }
    return written;
#undef SW_ALL
}
#endif

/* Lists the set bits of the masks, counting from `first`. It may write eight places too many. */
static inline ptrdiff_t sw_list_bits(const uint64_t *masks, ptrdiff_t blocks, int64_t first,
                                     int64_t *places, int isa) {
    ptrdiff_t count = 0;
#ifdef SW_X86
    if (isa >= SW_AVX2) return sw_list_bits_avx2(masks, blocks, first, places);
#endif
    for (; blocks--; first += 64)
        for (uint64_t bits = *masks++; bits;)
            /* Eight at a time, whether or not there are eight, spares a mispredicted branch. */
            for (int i = 0; i < 8; i++, bits &= bits - 1) {
                places[count] = first + sw_trailing_zeros(bits | (uint64_t)1 << 63);
                count += bits != 0;
            }
    return count;
}

/* Copies the ids that are not gaps, and counts them. `target` has room for all, and may be `source`
   or overlap before it. */
static inline ptrdiff_t sw_close_gaps(const int32_t *source, ptrdiff_t count, int32_t *target,
                                      int isa) {
    ptrdiff_t kept = 0, place = 0;
#ifdef SW_X86
    if (isa >= SW_AVX2 && count >= 8) {
        kept = sw_close_gaps_avx2(source, count / 8, target);
        place = count / 8 * 8;
    }
#endif
    for (; place < count; place++) kept += (target[kept] = source[place]) != SW_GAP;
    return kept;
}

/* Writes 16 characters as UTF-8 and returns its length, or returns 0 to leave them to the caller.
   It may write eight bytes too many. */
static inline ptrdiff_t sw_utf8_of_16(const uint16_t *codes, uint8_t *target, int isa) {
#ifdef SW_X86
    if (isa >= SW_AVX2) return sw_utf8_of_16_avx2(codes, target);
#endif
    return 0;
}

#endif
