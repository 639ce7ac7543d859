/* AVX2: a cache line is two registers. */
#include "core/bytes.h"
#include "simd/kernels.h"
#include "simd/x86_offsets.h"
#include "simd/x86_parse.h"
#include "simd/x86_ribbon.h"

#include <immintrin.h>

typedef struct line {
    __m256i low;
    __m256i high;
} line;

MMB_INLINE line line_load(const uint8_t *from)
{
    const __m256i *halves = (const __m256i *)from;
    return (line){_mm256_loadu_si256(halves), _mm256_loadu_si256(halves + 1)};
}

MMB_INLINE void line_store(uint8_t *to, line bits)
{
    __m256i *halves = (__m256i *)to;
    _mm256_storeu_si256(halves, bits.low);
    _mm256_storeu_si256(halves + 1, bits.high);
}

MMB_INLINE __m256i half_of_pattern(__m256i pattern, int lane)
{
    const __m256i shifts = _mm256_setr_epi64x(MMB_LANE_SHIFT(lane), MMB_LANE_SHIFT(lane + 1),
                                              MMB_LANE_SHIFT(lane + 2), MMB_LANE_SHIFT(lane + 3));
    const __m256i positions =
        _mm256_and_si256(_mm256_srlv_epi64(pattern, shifts), _mm256_set1_epi64x(63));
    return _mm256_sllv_epi64(_mm256_set1_epi64x(1), positions);
}

MMB_INLINE line line_of_pattern(uint64_t pattern)
{
    const __m256i copies = _mm256_set1_epi64x((long long)pattern);
    return (line){half_of_pattern(copies, 0), half_of_pattern(copies, 4)};
}

MMB_INLINE bool line_covers(line bits, line wanted)
{
    const __m256i missing = _mm256_or_si256(_mm256_andnot_si256(bits.low, wanted.low),
                                            _mm256_andnot_si256(bits.high, wanted.high));
    return _mm256_testz_si256(missing, missing);
}

MMB_INLINE unsigned half_lacks(__m256i bits, __m256i wanted)
{
    const __m256i none = _mm256_cmpeq_epi64(_mm256_and_si256(bits, wanted), _mm256_setzero_si256());
    return (unsigned)_mm256_movemask_pd(_mm256_castsi256_pd(none));
}

MMB_INLINE unsigned line_lacks(line bits, line wanted)
{
    return (unsigned)__builtin_popcount(half_lacks(bits.low, wanted.low) << 4 |
                                        half_lacks(bits.high, wanted.high));
}

MMB_INLINE line line_or(line a, line b)
{
    return (line){_mm256_or_si256(a.low, b.low), _mm256_or_si256(a.high, b.high)};
}

MMB_INLINE line line_add(line a, line b)
{
    return (line){_mm256_add_epi64(a.low, b.low), _mm256_add_epi64(a.high, b.high)};
}

/* Looks each nibble's count up in a table, then sums the bytes of each lane. */
MMB_INLINE __m256i half_count(__m256i bits)
{
    const __m256i table =
        _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4));
    const __m256i nibble = _mm256_set1_epi8(15);
    const __m256i low = _mm256_shuffle_epi8(table, _mm256_and_si256(bits, nibble));
    const __m256i high =
        _mm256_shuffle_epi8(table, _mm256_and_si256(_mm256_srli_epi64(bits, 4), nibble));
    return _mm256_sad_epu8(_mm256_add_epi8(low, high), _mm256_setzero_si256());
}

MMB_INLINE line line_count(line bits)
{
    return (line){half_count(bits.low), half_count(bits.high)};
}

#define LOCATES_AT_ONCE 4

typedef uint64_t four_words __attribute__((vector_size(32)));

MMB_INLINE four_words multiply_low_halves(four_words words, uint64_t factor)
{
    return (four_words)_mm256_mul_epu32((__m256i)words, _mm256_set1_epi64x((long long)factor));
}

MMB_INLINE four_words multiply(four_words words, uint64_t factor)
{
    const four_words crossed =
        multiply_low_halves(words >> 32, factor) + multiply_low_halves(words, factor >> 32);
    return multiply_low_halves(words, factor) + (crossed << 32);
}

/* As for AVX-512, but even the low half of a wide product is made of narrow ones. */
MMB_INLINE void locate_several(const mmb_bloom *bloom, const uint64_t *hashes, uint8_t **buckets,
                               uint64_t *patterns)
{
    four_words words;
    memcpy(&words, hashes, sizeof words);
    words = multiply(words ^ bloom->probe_seed, MMB_WORD_FACTOR);
    const four_words high = multiply_low_halves(words >> 32, bloom->buckets);
    const four_words numbers = (high + (multiply_low_halves(words, bloom->buckets) >> 32)) >> 32;
    _mm256_storeu_si256((__m256i *)buckets, (__m256i)((numbers << 6) + (uintptr_t)bloom->payload));
    _mm256_storeu_si256((__m256i *)patterns, (__m256i)multiply(words, MMB_PATTERN_FACTOR));
}

#define MATCH_GROUP 8

MMB_INLINE unsigned match_groups(const uint32_t *offsets, uint32_t shift, const uint32_t *others)
{
    const __m256i group = _mm256_add_epi32(_mm256_loadu_si256((const __m256i *)offsets),
                                           _mm256_set1_epi32((int)shift));
    __m256i equal = _mm256_setzero_si256();
#pragma GCC unroll 8
    for (size_t i = 0; i < MMB_OFFSET_GROUP; i++)
        equal =
            _mm256_or_si256(equal, _mm256_cmpeq_epi32(group, _mm256_set1_epi32((int)others[i])));
    return (unsigned)_mm256_movemask_ps(_mm256_castsi256_ps(equal));
}

#include "simd/loops.h"

MMB_DEFINE_KERNELS(avx2);
