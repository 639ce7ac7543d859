/* The test of whether a mapped file is still the one that was opened, cheap enough for each key. */
#ifndef MMB_CORE_GUARD_H
#define MMB_CORE_GUARD_H

#include "core/bytes.h"

#include <stdatomic.h>

/* A word of the file, and its complement in a private copy of its page. Writing another header
 * changes the first. Truncating the file discards the copy, even if the same header comes back. */
typedef struct mmb_guard {
    const _Atomic uint64_t *word;
    const _Atomic uint64_t *complement;
} mmb_guard;

/* Vouches for the reads that came before it. */
MMB_INLINE bool mmb_guard_holds(const mmb_guard *guard)
{
    atomic_thread_fence(memory_order_acquire);
    const uint64_t word = atomic_load_explicit(guard->word, memory_order_relaxed);
    return !MMB_UNLIKELY(word != ~atomic_load_explicit(guard->complement, memory_order_relaxed));
}

#endif
