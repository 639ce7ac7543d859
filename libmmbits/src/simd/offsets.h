/* The loops over offsets, for loops.h. */
#ifndef MMB_SIMD_OFFSETS_H
#define MMB_SIMD_OFFSETS_H

#include "simd/packed.h"

#ifndef HAS_OFFSET_GROUPS

static bool unpack_offsets(const mmb_packed *packed, size_t count, uint32_t *restrict offsets)
{
    uint32_t last = 0;
    for (size_t i = 0; i < count; last = offsets[i++]) {
        offsets[i] = (uint32_t)mmb_packed_offset(*packed, i);
        if (MMB_UNLIKELY(offsets[i] <= last))
            return false;
    }
    return true;
}

#define MATCH_GROUP MMB_OFFSET_GROUP

typedef uint32_t half_group __attribute__((vector_size(16)));

/* Bit i is set if offsets[i] + shift is in the group at `others`. */
MMB_INLINE unsigned match_groups(const uint32_t *offsets, uint32_t shift, const uint32_t *others)
{
    half_group halves[2];
    half_group equal[2] = {{0}, {0}};
    memcpy(halves, offsets, sizeof halves);
#pragma GCC unroll 8
    for (size_t i = 0; i < MMB_OFFSET_GROUP; i++)
        for (size_t half = 0; half < 2; half++)
            equal[half] |= (half_group)(halves[half] + shift == others[i]);
    const half_group bits =
        (equal[0] & (half_group){1, 2, 4, 8}) | (equal[1] & (half_group){16, 32, 64, 128});
    return bits[0] | bits[1] | bits[2] | bits[3];
}

#endif

/* A merge of groups: the one that ends first goes on, or both. */
static void match_offsets(const uint32_t *offsets, size_t count, int32_t shift,
                          const uint32_t *others, size_t other_count, uint8_t *restrict matches)
{
    unsigned matched = 0;
    for (size_t i = 0, j = 0; i < count && j < other_count;) {
        matched |= match_groups(offsets + i, (uint32_t)shift, others + j);
        memcpy(matches + i / 8, &matched, MATCH_GROUP / 8);
        const int32_t end = (int32_t)offsets[i + MATCH_GROUP - 1] + shift;
        const int32_t other_end = (int32_t)others[j + MATCH_GROUP - 1];
        const size_t goes_on = end <= other_end;
        matched &= (unsigned)goes_on - 1;
        i += MATCH_GROUP * goes_on;
        j += MATCH_GROUP * (size_t)(other_end <= end);
    }
}

#endif
