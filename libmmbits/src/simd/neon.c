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

#include "simd/loops.h"

MMB_DEFINE_KERNELS(neon);
