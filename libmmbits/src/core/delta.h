/* A change in the number of nonzero cells, kept in a shared file as the cells change.
 *
 * A checksum would cost too much for each probe. So the word is the number times an odd constant:
 * adding to it is still one step, and damage to it gives a number far too large to be true. */
#ifndef MMB_CORE_DELTA_H
#define MMB_CORE_DELTA_H

#include "core/bytes.h"

#include <stdatomic.h>

typedef _Atomic uint64_t mmb_delta;

#define MMB_DELTA_UNIT 0x9E3779B97F4A7C15U
#define MMB_DELTA_UNIT_INVERSE 0xF1DE83E19937733DU

/* For the one thread that may change it. Count a cell after it rises and before it falls: the
 * fences keep that order for a kill, which then leaves a lower bound. */
MMB_INLINE void mmb_add_to_delta(mmb_delta *delta, int64_t cells)
{
    const uint64_t old = atomic_load_explicit(delta, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
    atomic_store_explicit(delta, old + (uint64_t)cells * MMB_DELTA_UNIT, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
}

static inline int64_t mmb_cells_of_delta(uint64_t delta)
{
    return (int64_t)(delta * MMB_DELTA_UNIT_INVERSE);
}

#endif
