/* A row of a ribbon, with a byte of one register for each column. For AVX2 and above. */
#ifndef MMB_SIMD_X86_RIBBON_H
#define MMB_SIMD_X86_RIBBON_H

#include "simd/ribbon.h"

#include <immintrin.h>

/* Both fold each byte's parity into its top bit. The shifts add up to 7, so no bit of the byte
 * below gets that far. */
MMB_INLINE uint32_t multiply_narrow(const uint8_t *blocks, size_t width, uint64_t coefficients)
{
    const __m128i all = _mm_cvtsi64_si128((long long)coefficients);
    __m128i sum = _mm_setzero_si128();
#pragma GCC unroll 8
    for (size_t i = 0; i < MMB_ROW_BLOCKS; i++) {
        const __m128i block = _mm_loadu_si128((const __m128i *)(blocks + i * width));
        sum =
            _mm_xor_si128(sum, _mm_and_si128(block, _mm_shuffle_epi8(all, _mm_set1_epi8((char)i))));
    }
    sum = _mm_xor_si128(sum, _mm_slli_epi64(sum, 4));
    sum = _mm_xor_si128(sum, _mm_slli_epi64(sum, 2));
    return (uint32_t)_mm_movemask_epi8(_mm_xor_si128(sum, _mm_slli_epi64(sum, 1)));
}

MMB_INLINE uint32_t multiply_wide(const uint8_t *blocks, size_t width, uint64_t coefficients)
{
    const __m256i all = _mm256_set1_epi64x((long long)coefficients);
    __m256i sum = _mm256_setzero_si256();
#pragma GCC unroll 8
    for (size_t i = 0; i < MMB_ROW_BLOCKS; i++) {
        const __m256i block = _mm256_loadu_si256((const __m256i *)(blocks + i * width));
        sum = _mm256_xor_si256(
            sum, _mm256_and_si256(block, _mm256_shuffle_epi8(all, _mm256_set1_epi8((char)i))));
    }
    sum = _mm256_xor_si256(sum, _mm256_slli_epi64(sum, 4));
    sum = _mm256_xor_si256(sum, _mm256_slli_epi64(sum, 2));
    return (uint32_t)_mm256_movemask_epi8(_mm256_xor_si256(sum, _mm256_slli_epi64(sum, 1)));
}

MMB_INLINE uint32_t multiply_blocks(const uint8_t *blocks, size_t width, uint64_t coefficients)
{
    return width <= sizeof(__m128i) ? multiply_narrow(blocks, width, coefficients)
                                    : multiply_wide(blocks, width, coefficients);
}

#endif
