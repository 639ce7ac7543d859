/* AVX-512 F, BW and DQ: a cache line is one register. */
#include "core/bytes.h"
#include "simd/kernels.h"
#include "simd/x86_offsets.h"
#include "simd/x86_parse.h"
#include "simd/x86_ribbon.h"

#include <immintrin.h>

typedef __m512i line;

MMB_INLINE line line_load(const uint8_t *from)
{
    return _mm512_loadu_si512(from);
}

MMB_INLINE void line_store(uint8_t *to, line bits)
{
    _mm512_storeu_si512(to, bits);
}

MMB_INLINE line line_of_pattern(uint64_t pattern)
{
    const line shifts = _mm512_set_epi64(MMB_LANE_SHIFT(7), MMB_LANE_SHIFT(6), MMB_LANE_SHIFT(5),
                                         MMB_LANE_SHIFT(4), MMB_LANE_SHIFT(3), MMB_LANE_SHIFT(2),
                                         MMB_LANE_SHIFT(1), MMB_LANE_SHIFT(0));
    const line shifted = _mm512_srlv_epi64(_mm512_set1_epi64((long long)pattern), shifts);
    /* A rotation looks only at the low 6 bits of its count. */
    return _mm512_rolv_epi64(_mm512_set1_epi64(1), shifted);
}

MMB_INLINE bool line_covers(line bits, line wanted)
{
    return _mm512_testn_epi64_mask(wanted, bits) == 0;
}

MMB_INLINE unsigned line_lacks(line bits, line wanted)
{
    return MMB_LANES - (unsigned)__builtin_popcount(_mm512_test_epi64_mask(bits, wanted));
}

MMB_INLINE line line_or(line a, line b)
{
    return _mm512_or_si512(a, b);
}

MMB_INLINE line line_add(line a, line b)
{
    return _mm512_add_epi64(a, b);
}

/* By a table of nibbles, as for AVX2: the first AVX-512 CPUs have no instruction for this. */
MMB_INLINE line line_count(line bits)
{
    const line table =
        _mm512_broadcast_i32x4(_mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4));
    const line nibble = _mm512_set1_epi8(15);
    const line low = _mm512_shuffle_epi8(table, _mm512_and_si512(bits, nibble));
    const line high =
        _mm512_shuffle_epi8(table, _mm512_and_si512(_mm512_srli_epi64(bits, 4), nibble));
    return _mm512_sad_epu8(_mm512_add_epi8(low, high), _mm512_setzero_si512());
}

#define LOCATES_AT_ONCE 8
#define EVERY_LANE(value) _mm512_set1_epi64((long long)(value))

/* There is no vector multiply-high, but with 32 bits of buckets two narrow products make one. */
MMB_INLINE void locate_several(const mmb_bloom *bloom, const uint64_t *hashes, uint8_t **buckets,
                               uint64_t *patterns)
{
    const line seeded = _mm512_xor_si512(_mm512_loadu_si512(hashes), EVERY_LANE(bloom->probe_seed));
    const line words = _mm512_mullo_epi64(seeded, EVERY_LANE(MMB_WORD_FACTOR));
    const line high = _mm512_mul_epu32(_mm512_srli_epi64(words, 32), EVERY_LANE(bloom->buckets));
    const line low = _mm512_mul_epu32(words, EVERY_LANE(bloom->buckets));
    const line numbers = _mm512_srli_epi64(_mm512_add_epi64(high, _mm512_srli_epi64(low, 32)), 32);
    _mm512_storeu_si512(
        buckets, _mm512_add_epi64(_mm512_slli_epi64(numbers, 6), EVERY_LANE(bloom->payload)));
    _mm512_storeu_si512(patterns, _mm512_mullo_epi64(words, EVERY_LANE(MMB_PATTERN_FACTOR)));
}

#define MATCH_GROUP 16

/* Each comparison narrows the mask of the one before, in four chains that run side by side. */
MMB_INLINE unsigned match_groups(const uint32_t *offsets, uint32_t shift, const uint32_t *others)
{
    const line group = _mm512_add_epi32(_mm512_loadu_si512(offsets), _mm512_set1_epi32((int)shift));
    uint16_t unequal[] = {0xFFFF, 0xFFFF, 0xFFFF, 0xFFFF};
#pragma GCC unroll 16
    for (size_t i = 0; i < MATCH_GROUP; i++)
        unequal[i % 4] =
            _mm512_mask_cmpneq_epi32_mask(unequal[i % 4], group, _mm512_set1_epi32((int)others[i]));
    return (uint16_t) ~(unequal[0] & unequal[1] & unequal[2] & unequal[3]);
}

#include "simd/loops.h"

MMB_DEFINE_KERNELS(avx512);
