/* The test of whether a mapped file is still the one that was opened, cheap enough for each key. */
#ifndef MMB_CORE_GUARD_H
#define MMB_CORE_GUARD_H

#include "core/bytes.h"

#include <stdatomic.h>

/* A word of the file, and its complement in a private copy of its page. Writing another header
 * changes the first. Truncating the file discards the copy, even if the same header comes back. */
typedef struct mmb_guard {
    const uint64_t *word;
    const uint64_t *complement;
} mmb_guard;

/* Vouches for the reads that came before it. The fence makes these reads fresh; atomic ones, or a
 * comparison in place of the sum, would cost each query another instruction. */
MMB_INLINE bool mmb_guard_holds(const mmb_guard *guard)
{
    atomic_thread_fence(memory_order_acquire);
    return !MMB_UNLIKELY(*guard->word + *guard->complement != UINT64_MAX);
}

#endif
