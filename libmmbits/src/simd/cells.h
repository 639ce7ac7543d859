/* Cells of 1, 2 or 4 bits. A cell lies within one byte, so a reader never sees half a change. */
#ifndef MMB_SIMD_CELLS_H
#define MMB_SIMD_CELLS_H

#include "core/bytes.h"
#include "simd/kernels.h"

#define MMB_COUNTER_BITS 4U

static inline unsigned mmb_cell_most(unsigned cell_bits)
{
    return (1U << cell_bits) - 1;
}

static inline unsigned mmb_cell(const uint8_t *bytes, uint64_t position, unsigned cell_bits)
{
    const uint64_t bit = position * cell_bits;
    return (unsigned)bytes[bit / 8] >> bit % 8 & mmb_cell_most(cell_bits);
}

/* Returns the old value. A counter at its largest value has lost count, and stays there. */
static inline unsigned mmb_raise_cell(uint8_t *bytes, uint64_t position, unsigned cell_bits)
{
    const uint64_t bit = position * cell_bits;
    const unsigned old = mmb_cell(bytes, position, cell_bits);
    if (old < mmb_cell_most(cell_bits))
        bytes[bit / 8] += (uint8_t)(1U << bit % 8);
    return old;
}

static inline bool mmb_cell_can_fall(unsigned value, unsigned cell_bits)
{
    return value > 0 && (cell_bits == 1 || value < mmb_cell_most(cell_bits));
}

static inline void mmb_lower_cell(uint8_t *bytes, uint64_t position, unsigned cell_bits,
                                  mmb_delta *delta)
{
    const uint64_t bit = position * cell_bits;
    const unsigned old = mmb_cell(bytes, position, cell_bits);
    mmb_add_to_delta(delta, -(old == 1));
    if (mmb_cell_can_fall(old, cell_bits))
        bytes[bit / 8] -= (uint8_t)(1U << bit % 8);
}

/* The position that a probe picks in a lane, counted from the start of its bucket. */
static inline unsigned mmb_probe_cell(mmb_probe probe, unsigned lane)
{
    return lane * 64 + mmb_lane_position(probe.pattern, lane);
}

/* A word with the lowest bit of each cell set. */
static inline uint64_t mmb_cell_ones(unsigned cell_bits)
{
    return cell_bits == 1 ? UINT64_MAX : cell_bits == 2 ? 0x5555555555555555U : 0x1111111111111111U;
}

/* Leaves the lowest bit of each cell that is not zero. */
static inline uint64_t mmb_nonzero_cells(uint64_t word, unsigned cell_bits)
{
    word |= word >> (cell_bits >= 2);
    word |= word >> (cell_bits >= 4 ? 2 : 0);
    return word & mmb_cell_ones(cell_bits);
}

/* Leaves the lowest bit of each cell that equals `value`. */
static inline uint64_t mmb_cells_equal_to(uint64_t word, unsigned value, unsigned cell_bits)
{
    const uint64_t ones = mmb_cell_ones(cell_bits);
    return mmb_nonzero_cells(word ^ ones * value, cell_bits) ^ ones;
}

/* Adds cell to cell, stopping at the largest value. */
static inline uint64_t mmb_sum_cells(uint64_t a, uint64_t b, unsigned cell_bits)
{
    /* Without their top bits, the cells can be added with no carry from one to the next. */
    const uint64_t tops = mmb_cell_ones(cell_bits) << (cell_bits - 1);
    const uint64_t partial = (a & ~tops) + (b & ~tops);
    const uint64_t overflows = ((a & b) | ((a | b) & partial)) & tops;
    const uint64_t saturated = (overflows << 1) - (overflows >> (cell_bits - 1));
    return (partial ^ ((a ^ b) & tops)) | saturated;
}

/* The probe kernels of a counting filter, whose buckets are 256 bytes. They are as in mmb_kernels,
 * and the same at every CPU level. */
void mmb_test_counters(const mmb_probe *probes, size_t count, uint8_t *hits);
void mmb_raise_counters(const mmb_probe *probes, size_t count, uint8_t *fresh, mmb_delta *delta);
void mmb_lower_counters(const mmb_probe *probes, size_t count, mmb_delta *delta);

/* Turns `size` bytes of counters into a quarter as many bytes of bits. */
void mmb_flatten_counters(uint8_t *bits, const uint8_t *counters, size_t size);

#endif
