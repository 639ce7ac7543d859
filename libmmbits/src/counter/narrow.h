/* Counting 32-bit values in two bits each: a count that stops at 3, or the two sides.
 *
 * All the cells would take 1 GiB. So values are partitioned by their high bits, and each partition
 * has a 1 MiB slab of cells. Busy partitions keep theirs in memory while the budget lasts; the
 * others spill their values, and get a slab only at the end. */
#ifndef MMB_COUNTER_NARROW_H
#define MMB_COUNTER_NARROW_H

#include "counter/emitter.h"
#include "spill/partitions.h"

#include <pthread.h>
#include <stdatomic.h>

#define MMB_NARROW_PARTITIONS 1024
#define MMB_SLAB_SHIFT 22
#define MMB_NARROW_WORKER_MEMORY (5 * MMB_MIB / 2)

typedef struct mmb_narrow {
    size_t first; /* The index of its first partition in each workspace. */
    bool of_sides;

    uint8_t *memory;
    size_t slab_limit;
    atomic_size_t slabs_asked;
    struct {
        pthread_mutex_t mutex;
        uint8_t *cells;
    } slabs[MMB_NARROW_PARTITIONS];
} mmb_narrow;

/* Free it even after a failure. */
mmb_status mmb_narrow_init(mmb_narrow *narrow, size_t first, size_t memory, bool of_sides,
                           mmb_error *err);
void mmb_narrow_free(mmb_narrow *narrow);
size_t mmb_narrow_memory_used(const mmb_narrow *narrow);

/* A record is the value's place in its slab, and a weight of 1 or 2. */
static inline uint32_t mmb_narrow_record(uint32_t value, unsigned weight)
{
    return (value & ((1U << MMB_SLAB_SHIFT) - 1)) << 2 | weight;
}

/* Moves a full arena's values into the slabs that are in memory. Threads may do this at once. */
mmb_status mmb_narrow_absorb(mmb_narrow *narrow, mmb_partitions *partitions, mmb_error *err);

/* Emits the values of the answer, ascending. */
mmb_status mmb_narrow_finish(mmb_narrow *narrow, const mmb_partitions *partitions,
                             unsigned workspace_count, unsigned workers, mmb_emitter *emitter,
                             mmb_error *err);

#endif
