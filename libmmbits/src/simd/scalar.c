/* Portable C: the reference that the other levels are tested against. */
#include "core/bytes.h"
#include "simd/kernels.h"

typedef struct line {
    uint64_t lanes[MMB_LANES];
} line;

MMB_INLINE line line_load(const uint8_t *from)
{
    line bits;
    memcpy(&bits, from, sizeof bits);
    return bits;
}

MMB_INLINE void line_store(uint8_t *to, line bits)
{
    memcpy(to, &bits, sizeof bits);
}

MMB_INLINE line line_of_pattern(uint64_t pattern)
{
    line bits;
    for (unsigned i = 0; i < MMB_LANES; i++)
        bits.lanes[i] = (uint64_t)1 << mmb_lane_position(pattern, i);
    return bits;
}

MMB_INLINE bool line_covers(line bits, line wanted)
{
    uint64_t missing = 0;
    for (unsigned i = 0; i < MMB_LANES; i++)
        missing |= wanted.lanes[i] & ~bits.lanes[i];
    return missing == 0;
}

MMB_INLINE unsigned line_lacks(line bits, line wanted)
{
    unsigned lanes = 0;
    for (unsigned i = 0; i < MMB_LANES; i++)
        lanes += (bits.lanes[i] & wanted.lanes[i]) == 0;
    return lanes;
}

MMB_INLINE line line_or(line a, line b)
{
    for (unsigned i = 0; i < MMB_LANES; i++)
        a.lanes[i] |= b.lanes[i];
    return a;
}

MMB_INLINE line line_add(line a, line b)
{
    for (unsigned i = 0; i < MMB_LANES; i++)
        a.lanes[i] += b.lanes[i];
    return a;
}

MMB_INLINE line line_count(line bits)
{
    for (unsigned i = 0; i < MMB_LANES; i++)
        bits.lanes[i] = (uint64_t)__builtin_popcountll(bits.lanes[i]);
    return bits;
}

/* Eight columns at a time, a byte for each. The last product gathers the bytes' low bits. */
MMB_INLINE uint32_t multiply_blocks(const uint8_t *blocks, size_t width, uint64_t coefficients)
{
    const uint64_t ones = 0x0101010101010101U;
    uint32_t product = 0;
    for (size_t column = 0; column < width; column += 8) {
        uint64_t sum = 0;
#pragma GCC unroll 8
        for (size_t i = 0; i < MMB_ROW_BLOCKS; i++)
            sum ^= mmb_load64(blocks + i * width + column) & (coefficients >> 8 * i & 255) * ones;
        sum ^= sum >> 4;
        sum ^= sum >> 2;
        sum ^= sum >> 1;
        product |= (uint32_t)((sum & ones) * 0x0102040810204080U >> 56) << column;
    }
    return product;
}

#include "simd/loops.h"

MMB_DEFINE_KERNELS(scalar);
