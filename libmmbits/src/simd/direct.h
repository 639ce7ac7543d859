/* The way that one key takes through an open set.
 *
 * Calls overlap their cache misses only as far as the CPU sees ahead, so every instruction counts.
 * Each step is therefore a function that was chosen at open, and that jumps to the next. */
#ifndef MMB_SIMD_DIRECT_H
#define MMB_SIMD_DIRECT_H

#include "core/guard.h"
#include "core/quick_hash.h"

#include <mmbits/set.h>

/* Each does all that remains of mmb_has or mmb_has_int. */
typedef mmb_status mmb_key_query(mmb_set *set, mmb_key key, bool *found, mmb_error *err);
typedef mmb_status mmb_value_query(mmb_set *set, int64_t value, bool *found, mmb_error *err);
typedef mmb_status mmb_hash_query(mmb_set *set, uint64_t hash, bool *found, mmb_error *err);

/* The start of every mmb_set, and all of it that the kernels know. */
typedef struct mmb_direct {
    mmb_key_query *has_key;
    mmb_value_query *has_int;

    /* For a kind that goes by a key's hash. */
    _Atomic(mmb_hash_query *) has_hash; /* It may become a kernel once every chunk is checked. */
    mmb_guard guard;
    mmb_quick_hasher hasher;

    uint64_t state[12]; /* The kind's own. */

    /* The kernels leave to these whatever is out of the ordinary. */
    mmb_key_query *has_unusual_key;
    mmb_value_query *has_unusual_int;
    mmb_hash_query *has_unusual_hash;
} mmb_direct;

MMB_INLINE mmb_direct *mmb_direct_of(mmb_set *set)
{
    return (mmb_direct *)set;
}

MMB_INLINE mmb_status mmb_has_hash(mmb_set *set, uint64_t hash, bool *found, mmb_error *err)
{
    return atomic_load_explicit(&mmb_direct_of(set)->has_hash, memory_order_relaxed)(set, hash,
                                                                                     found, err);
}

#endif
