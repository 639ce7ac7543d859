/* Offsets from a base: packed, each as a high byte and some low bits, and in plain arrays. */
#ifndef MMB_SIMD_PACKED_H
#define MMB_SIMD_PACKED_H

#include "core/bytes.h"

/* An array of offsets is written a group at a time, and read up to two at a time. */
#define MMB_OFFSET_GROUP 8
#define MMB_OFFSET_PADDING 16

/* The widest low parts of which a group fits one 16-byte register. */
#define MMB_NARROW_WIDTH 16

typedef struct mmb_packed {
    const uint8_t *highs; /* A group more may be read after them. */
    const uint8_t *lows;  /* 16 more bytes may be read after them. */
    unsigned width;       /* Of each low part: at most 56 bits. */
} mmb_packed;

/* `index` may be one outside the low parts, at either end, if the bytes there may be read. */
MMB_INLINE uint64_t mmb_low_part(const uint8_t *lows, unsigned width, int64_t index)
{
    const int64_t bit = index * width;
    return mmb_load64(lows + (bit >> 3)) >> (bit & 7) & (((uint64_t)1 << width) - 1);
}

MMB_INLINE uint64_t mmb_packed_offset(mmb_packed packed, size_t index)
{
    return packed.highs[index] * ((uint64_t)1 << packed.width) |
           mmb_low_part(packed.lows, packed.width, (int64_t)index);
}

/* Follows the last of one or more offsets with copies of it. */
MMB_INLINE void mmb_pad_offsets(uint32_t *offsets, size_t count)
{
    const uint32_t last = offsets[count - 1];
    for (size_t i = 0; i < MMB_OFFSET_PADDING; i++)
        offsets[count + i] = last;
}

#endif
