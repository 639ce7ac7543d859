/* Offsets, a group to a 32-byte register. For AVX2 and above. */
#ifndef MMB_SIMD_X86_OFFSETS_H
#define MMB_SIMD_X86_OFFSETS_H

#include "simd/packed.h"

#include <immintrin.h>

#define HAS_OFFSET_GROUPS

/* A group's low parts fill a whole number of bytes, so each lies at the same place in every one. */
static bool unpack_offsets(const mmb_packed *packed, size_t count, uint32_t *restrict offsets)
{
    const __m256i lanes = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
    const __m256i width = _mm256_set1_epi32((int)packed->width);
    const __m256i bits = _mm256_mullo_epi32(lanes, width);
    const __m256i shifts = _mm256_and_si256(bits, _mm256_set1_epi32(7));
    const __m256i bytes = _mm256_add_epi32(
        _mm256_mullo_epi32(_mm256_srli_epi32(bits, 3), _mm256_set1_epi32(0x01010101)),
        _mm256_set1_epi32(0x03020100));
    const __m256i low_mask = _mm256_set1_epi32((1 << packed->width) - 1);
    const uint8_t *lows = packed->lows;
    __m256i rotated = _mm256_setzero_si256();
    __m256i disorder = _mm256_setzero_si256();

    for (size_t done = 0; done < count; done += MMB_OFFSET_GROUP, lows += packed->width) {
        const __m256i words = _mm256_shuffle_epi8(
            _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)lows)), bytes);
        const __m256i highs =
            _mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)(packed->highs + done)));
        const __m256i group =
            _mm256_or_si256(_mm256_sllv_epi32(highs, width),
                            _mm256_and_si256(_mm256_srlv_epi32(words, shifts), low_mask));
        _mm256_storeu_si256((__m256i *)(offsets + done), group);

        const __m256i carried = rotated;
        rotated = _mm256_permutevar8x32_epi32(group, _mm256_setr_epi32(7, 0, 1, 2, 3, 4, 5, 6));
        const __m256i ascend = _mm256_cmpgt_epi32(group, _mm256_blend_epi32(rotated, carried, 1));
        const __m256i wanted = _mm256_cmpgt_epi32(_mm256_set1_epi32((int)(count - done)), lanes);
        disorder = _mm256_or_si256(disorder, _mm256_andnot_si256(ascend, wanted));
    }
    return _mm256_movemask_epi8(disorder) == 0;
}

#endif
