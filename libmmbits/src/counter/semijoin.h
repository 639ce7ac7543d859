/* A hash semijoin: an index of side 0's records, where they lie in memory, for side 1 to probe.
 *
 * An intersection or a difference has no key that side 0 lacks. So side 1 only marks the keys that
 * it finds here, and takes no room, however long it is. */
#ifndef MMB_COUNTER_SEMIJOIN_H
#define MMB_COUNTER_SEMIJOIN_H

#include "counter/emitter.h"
#include "spill/partitions.h"

#include <stdatomic.h>

typedef struct mmb_semijoin {
    /* The caller sets these. No record may have spilled, and the partitions must not change. */
    const mmb_partitions *partitions; /* Of each workspace. */
    unsigned workspace_count;
    uint64_t record_count;
    bool folds_case;

    _Atomic uint64_t *slots; /* NULL until it is built. */
    atomic_size_t slots_used;
    struct mmb_section *sections; /* The slots of each partition. */
} mmb_semijoin;

/* What mmb_semijoin_build would take, or SIZE_MAX if it cannot index these records. */
size_t mmb_semijoin_memory(const mmb_semijoin *join);

/* Free it even after a failure. Freeing also accepts a zeroed struct. */
mmb_status mmb_semijoin_build(mmb_semijoin *join, unsigned threads, mmb_error *err);
void mmb_semijoin_free(mmb_semijoin *join);

#define MMB_SEMIJOIN_BATCH 256

/* Takes up to MMB_SEMIJOIN_BATCH trimmed keys of side 1. Several threads may call it at once. */
void mmb_semijoin_probe(const mmb_semijoin *join, const mmb_key *keys, const uint64_t *hashes,
                        size_t count);

/* Emits the keys that the emitter's question wants. */
mmb_status mmb_semijoin_finish(const mmb_semijoin *join, mmb_emitter *emitter, mmb_error *err);

#endif
