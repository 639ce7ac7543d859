/* NEON, which every AArch64 CPU has: a cache line is four registers. */
#include "core/bytes.h"
#include "simd/kernels.h"

#include <arm_neon.h>

typedef uint64x2x4_t line;

/* NOLINTNEXTLINE(bugprone-macro-parentheses): `i` is declared here. */
#define EACH_QUARTER(i) _Pragma("GCC unroll 4") for (int i = 0; (i) < 4; (i)++)

MMB_INLINE line line_load(const uint8_t *from)
{
    line bits;
    EACH_QUARTER (i)
        bits.val[i] = vreinterpretq_u64_u8(vld1q_u8(from + 16 * i));
    return bits;
}

MMB_INLINE void line_store(uint8_t *to, line bits)
{
    EACH_QUARTER (i)
        vst1q_u8(to + 16 * i, vreinterpretq_u8_u64(bits.val[i]));
}

/* A shift by a negative amount goes right. */
MMB_INLINE line line_of_pattern(uint64_t pattern)
{
    line wanted;
    EACH_QUARTER (i) {
        const int64x2_t shifts = {-MMB_LANE_SHIFT(2 * i), -MMB_LANE_SHIFT(2 * i + 1)};
        const uint64x2_t positions =
            vandq_u64(vshlq_u64(vdupq_n_u64(pattern), shifts), vdupq_n_u64(63));
        wanted.val[i] = vshlq_u64(vdupq_n_u64(1), vreinterpretq_s64_u64(positions));
    }
    return wanted;
}

MMB_INLINE bool line_covers(line bits, line wanted)
{
    uint64x2_t missing = vdupq_n_u64(0);
    EACH_QUARTER (i)
        missing = vorrq_u64(missing, vbicq_u64(wanted.val[i], bits.val[i]));
    return vmaxvq_u32(vreinterpretq_u32_u64(missing)) == 0;
}

/* A lane that has a wanted bit tests as all ones, which is minus one. */
MMB_INLINE unsigned line_lacks(line bits, line wanted)
{
    uint64x2_t sums = vdupq_n_u64(0);
    EACH_QUARTER (i)
        sums = vsubq_u64(sums, vtstq_u64(bits.val[i], wanted.val[i]));
    return MMB_LANES - (unsigned)vaddvq_u64(sums);
}

MMB_INLINE line line_or(line a, line b)
{
    EACH_QUARTER (i)
        a.val[i] = vorrq_u64(a.val[i], b.val[i]);
    return a;
}

MMB_INLINE line line_add(line a, line b)
{
    EACH_QUARTER (i)
        a.val[i] = vaddq_u64(a.val[i], b.val[i]);
    return a;
}

MMB_INLINE line line_count(line bits)
{
    EACH_QUARTER (i)
        bits.val[i] =
            vpaddlq_u32(vpaddlq_u16(vpaddlq_u8(vcntq_u8(vreinterpretq_u8_u64(bits.val[i])))));
    return bits;
}

/* Sixteen columns at a time, a byte for each. */
MMB_INLINE uint32_t multiply_blocks(const uint8_t *blocks, size_t width, uint64_t coefficients)
{
    const uint8x16_t places = vreinterpretq_u8_u64(vdupq_n_u64(0x8040201008040201U));
    uint32_t product = 0;
    for (size_t column = 0; column < width; column += 16) {
        uint8x16_t sum = vdupq_n_u8(0);
#pragma GCC unroll 8
        for (size_t i = 0; i < MMB_ROW_BLOCKS; i++)
            sum = veorq_u8(sum, vandq_u8(vld1q_u8(blocks + i * width + column),
                                         vdupq_n_u8((uint8_t)(coefficients >> 8 * i))));
        const uint8x16_t odd = vandq_u8(vtstq_u8(vcntq_u8(sum), vdupq_n_u8(1)), places);
        product |= (vaddv_u8(vget_low_u8(odd)) | (uint32_t)vaddv_u8(vget_high_u8(odd)) << 8)
                   << column;
    }
    return product;
}

#include "simd/loops.h"

MMB_DEFINE_KERNELS(neon);
