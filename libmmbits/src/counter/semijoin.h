/* An index of side 0's records, where they lie in memory.
 *
 * An intersection or a difference has no key that side 0 lacks. So side 1 only ticks off the keys
 * that it finds here, and takes no room, however long it is. */
#ifndef MMB_COUNTER_SEMIJOIN_H
#define MMB_COUNTER_SEMIJOIN_H

#include "counter/emitter.h"
#include "spill/partitions.h"

#include <stdatomic.h>

typedef struct mmb_shortlist {
    /* The caller sets these. No record may have spilled, and the workspaces must not change. */
    const mmb_partitions *workspaces;
    unsigned workspace_count;
    uint64_t record_count;
    bool folds_case;

    _Atomic uint64_t *slots; /* NULL until it is built. */
    atomic_size_t slots_used;
    struct mmb_section *sections; /* The slots of each partition. */
} mmb_shortlist;

/* What mmb_shortlist_build would take, or SIZE_MAX if it cannot index these records. */
size_t mmb_shortlist_memory(const mmb_shortlist *list);

/* Free it even after a failure. Freeing also accepts a zeroed struct. */
mmb_status mmb_shortlist_build(mmb_shortlist *list, unsigned threads, mmb_error *err);
void mmb_shortlist_free(mmb_shortlist *list);

#define MMB_SHORTLIST_BATCH 256

/* Takes up to MMB_SHORTLIST_BATCH trimmed keys of side 1. Several threads may call it at once. */
void mmb_shortlist_tick(const mmb_shortlist *list, const mmb_key *keys, const uint64_t *hashes,
                        size_t count);

/* Gives the keys that the outlet's question wants. */
mmb_status mmb_shortlist_finish(const mmb_shortlist *list, mmb_outlet *outlet, mmb_error *err);

#endif
