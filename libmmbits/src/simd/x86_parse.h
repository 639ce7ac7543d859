/* The commonest spellings of addresses and integers, in one 16-byte register and with no branch on
 * their digits. Whatever these decline is left to mmb_parse_key. For AVX2 and above. */
#ifndef MMB_SIMD_X86_PARSE_H
#define MMB_SIMD_X86_PARSE_H

#include "core/bytes.h"

#include <immintrin.h>
#include <mmbits/keys.h>

#define PARSES_PLAIN_VALUES

MMB_INLINE unsigned mask_of(__m128i flags)
{
    return (unsigned)_mm_movemask_epi8(flags);
}

MMB_INLINE unsigned mask_of_digits(__m128i digits)
{
    return mask_of(_mm_cmpeq_epi8(_mm_min_epu8(digits, _mm_set1_epi8(9)), digits));
}

MMB_INLINE bool parse_plain_address(mmb_key key, int64_t *value)
{
    if (key.size < 8 || key.size > 15)
        return false;
    const uint8_t *bytes = key.data;
    const uint64_t rest = mmb_load64(bytes + key.size - 8) >> 8 >> 8 * (15 - key.size);
    const __m128i text = _mm_set_epi64x((long long)rest, (long long)mmb_load64(bytes));
    const __m128i digits = _mm_sub_epi8(text, _mm_set1_epi8('0'));
    const unsigned dots = mask_of(_mm_cmpeq_epi8(text, _mm_set1_epi8('.')));
    if ((dots | mask_of_digits(digits)) != (1U << key.size) - 1 || __builtin_popcount(dots) != 3)
        return false;

    /* Byte i of `ends` is just past octet i, and byte i of `starts` is its first digit. */
    const uint32_t ends = (uint32_t)__builtin_ctz(dots) |
                          (uint32_t)__builtin_ctz(dots & (dots - 1)) << 8 |
                          (uint32_t)(31 - __builtin_clz(dots)) << 16 | (uint32_t)key.size << 24;
    const uint32_t starts = (ends + 0x01010101) << 8;
    const uint32_t sizes = ends - starts;
    if (((sizes - 0x01010101) | sizes) & 0xFCFCFCFC)
        return false;

    /* Each octet gets four bytes, last octet first, for its units, tens and hundreds. A place
     * before its start gets the top bit, which makes the shuffle give zero. */
    const __m128i spread = _mm_setr_epi8(3, 3, 3, 3, 2, 2, 2, 2, 1, 1, 1, 1, 0, 0, 0, 0);
    const __m128i places = _mm_sub_epi8(_mm_shuffle_epi8(_mm_cvtsi32_si128((int)ends), spread),
                                        _mm_set1_epi32(0x04030201));
    const __m128i early =
        _mm_cmpgt_epi8(_mm_shuffle_epi8(_mm_cvtsi32_si128((int)starts), spread), places);
    const __m128i aligned = _mm_shuffle_epi8(digits, _mm_or_si128(places, early));
    const __m128i octets =
        _mm_madd_epi16(_mm_maddubs_epi16(aligned, _mm_set1_epi32(0x00640A01)), _mm_set1_epi16(1));
    *value = (uint32_t)_mm_cvtsi128_si32(_mm_shuffle_epi8(octets, _mm_set1_epi32(0x0C080400)));
    return mask_of(_mm_cmpgt_epi32(octets, _mm_set1_epi32(255))) == 0;
}

/* Of sixteen characters, each less '0'. */
MMB_INLINE bool join_sixteen(__m128i digits, uint64_t *number)
{
    /* Neighbours join into numbers of two digits, then four, then eight. */
    const __m128i pairs = _mm_maddubs_epi16(digits, _mm_set1_epi16(1 << 8 | 10));
    const __m128i fours = _mm_madd_epi16(pairs, _mm_set1_epi32(1 << 16 | 100));
    const uint64_t eights = (uint64_t)_mm_cvtsi128_si64(
        _mm_madd_epi16(_mm_packus_epi32(fours, fours), _mm_set1_epi32(1 << 16 | 10000)));
    *number = (eights & UINT32_MAX) * 100000000 + (eights >> 32);
    return mask_of_digits(digits) == 0xFFFF;
}

/* Of 17 to 20 digits, as 64-bit IDs have. */
MMB_INLINE bool parse_wide_integer(mmb_key key, uint64_t most, int64_t *value)
{
    const uint8_t *bytes = key.data;
    const uint32_t head = (mmb_load32(bytes) ^ 0x30303030) << 8 * (20 - key.size);
    const uint32_t pairs = (head * 10 + (head >> 8)) & 0x00FF00FF;
    const uint64_t high = (pairs & 0xFF) * 100 + (pairs >> 16);
    const __m128i tail = _mm_loadu_si128((const __m128i *)(bytes + key.size - 16));
    uint64_t low;
    if (!join_sixteen(_mm_xor_si128(tail, _mm_set1_epi8('0')), &low) ||
        ((head + 0x76767676) | head) & 0x80808080)
        return false;
    const __uint128_t number = (__uint128_t)high * 10000000000000000U + low;
    *value = (int64_t)number;
    return number <= most;
}

MMB_INLINE bool parse_plain_integer(mmb_key key, uint64_t most, int64_t *value)
{
    if (key.size < 8 || key.size > 20)
        return false;
    if (key.size > 16)
        return parse_wide_integer(key, most, value);
    const uint8_t *bytes = key.data;
    const uint64_t zeros = 0x3030303030303030;
    const size_t half_shift = 4 * (16 - key.size); /* A shift by all 64 bits would be undefined. */
    const uint64_t first = (mmb_load64(bytes) ^ zeros) << half_shift << half_shift;
    const uint64_t last = mmb_load64(bytes + key.size - 8) ^ zeros;
    return join_sixteen(_mm_set_epi64x((long long)last, (long long)first), (uint64_t *)value);
}

#endif
