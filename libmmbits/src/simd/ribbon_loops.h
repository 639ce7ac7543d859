/* The loops that ask and solve the ribbon of a static filter. Part of loops.h. */
#ifndef MMB_SIMD_RIBBON_LOOPS_H
#define MMB_SIMD_RIBBON_LOOPS_H

#include "simd/ribbon.h"

MMB_INLINE bool row_holds(mmb_ribbon_probe probe, size_t width, uint32_t column_mask)
{
    return !((multiply_blocks(probe.blocks, width, probe.coefficients) ^ probe.fingerprint) &
             column_mask);
}

static void test_ribbon(const mmb_ribbon_probe *probes, size_t count, unsigned width, uint8_t *hits)
{
    const uint32_t column_mask = mmb_column_mask(width);
    for (size_t i = 0; i < count; i++)
        hits[i] = row_holds(probes[i], width, column_mask);
}

/* Back substitution. A slot with no row is free, and comes out as zero. */
static void substitute(const mmb_ribbon_row *band, size_t blocks, unsigned width, uint8_t *bytes)
{
    /* For each column, the 64 slots that were solved last. */
    uint64_t solved[MMB_MAX_FINGERPRINT_BITS] = {0};
    while (blocks-- > 0) {
        const mmb_ribbon_row *rows = band + blocks * MMB_BLOCK_SLOTS;
        for (unsigned column = 0; column < width; column++) {
            uint64_t slots = solved[column];
#pragma GCC unroll 8
            for (size_t i = 1; i <= MMB_BLOCK_SLOTS; i++) {
                const mmb_ribbon_row *row = &rows[MMB_BLOCK_SLOTS - i];
                slots <<= 1;
                slots |= ((unsigned)__builtin_parityll(slots & row->coefficients) ^
                          row->fingerprint >> column) &
                         1;
            }
            solved[column] = slots;
            bytes[blocks * width + column] = (uint8_t)slots;
        }
    }
}

#endif
