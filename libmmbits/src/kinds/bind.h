/* Choosing the steps of a single query, at open. Until a kind does, it goes by way of a batch. */
#ifndef MMB_KINDS_BIND_H
#define MMB_KINDS_BIND_H

#include "kinds/ask.h"

/* For a kind that goes by a key's hash. `has_hash` must cope with any state of the file. */
void mmb_bind_hashes(mmb_set *set, mmb_hash_query *has_hash);

/* For a kind that holds values. `has_unusual_key` gets the keys that no kernel parses. */
void mmb_bind_values(mmb_set *set, mmb_value_query *has_int, mmb_key_query *has_unusual_key);

/* A `has_unusual_key` for a kind that has nothing quicker to say of an IPv6 address. */
mmb_key_query mmb_parse_unusual_key;

/* Once every chunk has been checked, lets single keys take a kernel that looks at none. */
static inline void mmb_promote_if_checked(mmb_set *set, mmb_hash_query *kernel)
{
    /* Threads share the handle, so it is not written again and again. */
    if (mmb_all_readable(&set->file) &&
        atomic_load_explicit(&set->direct.has_hash, memory_order_relaxed) != kernel)
        atomic_store_explicit(&set->direct.has_hash, kernel, memory_order_relaxed);
}

#endif
