/* Sorts 64 bytes of text at a time into classes, as one bit a byte in each class's mask. */
#ifndef SUBWORD_BYTE_CLASSES_H
#define SUBWORD_BYTE_CLASSES_H

#include "machine.h"

typedef struct {
    uint64_t space, newline;
    uint64_t low;        /* space and the ASCII control characters */
    uint64_t letter, digit, apostrophe;
    uint64_t high;       /* any byte of a character beyond ASCII */
    uint64_t wide_lead;  /* C2, E1, E2 or E3: every whitespace beyond ASCII starts with one */
} sw_classes;

static inline uint64_t sw_class_bits(uint8_t b) {
    return (b == ' ') | (b == '\n') << 1 | (b <= ' ' || b == 0x7F) << 2
        | ((uint8_t)((b | 0x20) - 'a') < 26) << 3 | ((uint8_t)(b - '0') < 10) << 4
        | (b == '\'') << 5 | (b >= 0x80) << 6 | (b == 0xC2 || (uint8_t)(b - 0xE1) < 3) << 7;
}

static void sw_classify_portable(const uint8_t *text, size_t blocks, sw_classes *classes) {
    for (size_t block = 0; block < blocks; block++, text += 64) {
        uint8_t bits[64];
        uint64_t masks[8] = {0};
        for (int i = 0; i < 64; i++) bits[i] = (uint8_t)sw_class_bits(text[i]);
        for (int i = 0; i < 64; i += 8)
            for (int kind = 0; kind < 8; kind++) {
                /* The multiplication gathers one bit from each of eight bytes. */
                uint64_t ones = sw_load64(bits + i) >> kind & 0x0101010101010101ULL;
                masks[kind] |= ones * 0x0102040810204080ULL >> 56 << i;
            }
        memcpy(classes + block, masks, sizeof masks);
    }
}

#ifdef SW_X86
#define SW_IS(bytes, value) _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8((char)(value)))
#define SW_WITHIN(bytes, first, last)                                          \
    _mm256_cmpgt_epi8(_mm256_set1_epi8((char)((last) - (first) + 1 - 128)),    \
                      _mm256_sub_epi8(bytes, _mm256_set1_epi8((char)((first) + 128))))
#define SW_SET(kind, test) \
    found.kind |= (uint64_t)(uint32_t)_mm256_movemask_epi8(test) << half

SW_TARGET_AVX2
static void sw_classify_avx2(const uint8_t *text, size_t blocks, sw_classes *classes) {
    for (size_t block = 0; block < blocks; block++, text += 64) {
        sw_classes found = {0};
        for (int half = 0; half < 64; half += 32) {
            __m256i bytes = _mm256_loadu_si256((const __m256i *)(text + half));
            SW_SET(space, SW_IS(bytes, ' '));
            SW_SET(newline, SW_IS(bytes, '\n'));
            SW_SET(low, SW_WITHIN(bytes, 0, ' ') | SW_IS(bytes, 0x7F));
            SW_SET(letter, SW_WITHIN(bytes | _mm256_set1_epi8(0x20), 'a', 'z'));
            SW_SET(digit, SW_WITHIN(bytes, '0', '9'));
            SW_SET(apostrophe, SW_IS(bytes, '\''));
            SW_SET(high, bytes);
            SW_SET(wide_lead, SW_IS(bytes, 0xC2) | SW_WITHIN(bytes, 0xE1, 0xE3));
        }
        classes[block] = found;
    }
}
#endif

/* AVX-512 machines take the AVX2 loop: classifying is too small a share to gain from another. */
static inline void sw_classify(const uint8_t *text, size_t blocks, sw_classes *classes, int isa) {
#ifdef SW_X86
    if (isa >= SW_AVX2) {
        sw_classify_avx2(text, blocks, classes);
        return;
    }
#endif
    sw_classify_portable(text, blocks, classes);
}

#endif
