/* The payload of an array of cells that is being built, within a memory budget.
 *
 * Setting cells at random costs a cache miss each. So updates are first sorted by the region of the
 * payload that they touch, and then applied region by region, in cache. When they fill their
 * memory, they are applied at once if the whole payload fits the budget, and spilled if not. Each
 * workspace sorts on its own. */
#ifndef MMB_KINDS_CELLS_UPDATES_H
#define MMB_KINDS_CELLS_UPDATES_H

#include "kinds/kind.h"
#include "spill/partitions.h"

#define MMB_SMALLEST_ARENA MMB_MIB

/* Applies those that fall within the window. An update is 64 bits that only the kind can read, and
 * changes one chunk. */
typedef void mmb_update_applier(const mmb_header *header, mmb_window window, const uint8_t *updates,
                                size_t count);

typedef struct mmb_updates {
    struct {
        _Alignas(64) mmb_partitions regions;
    } sorted[MMB_MAX_THREADS];
    const mmb_header *header;
    mmb_update_applier *apply;

    unsigned workspaces;
    unsigned region_shift; /* chunk >> region_shift is the chunk's region. */
    size_t regions;
    size_t window_chunks; /* A region that is larger than this takes several passes. */

    /* The whole payload, if it fits. Its memory is first used when a workspace fills. */
    uint8_t *resident;
    bool *resident_touched;
    pthread_mutex_t region_mutexes[MMB_MAX_PARTITIONS];
    atomic_bool resident_used;
} mmb_updates;

/* `updates` is zeroed, and must be freed whatever this returns. The header is borrowed. A caller
 * that never flushes gives the size of each workspace's `arena`, and any other gives 0. */
mmb_status mmb_updates_init(mmb_updates *updates, const mmb_builder *builder,
                            const mmb_header *header, mmb_update_applier *apply, size_t arena,
                            mmb_error *err);
void mmb_updates_free(mmb_updates *updates);

/* False if the workspace is full. */
MMB_INLINE bool mmb_updates_append(mmb_updates *updates, unsigned workspace, size_t region,
                                   uint64_t update)
{
    uint8_t *record =
        mmb_partitions_append(&updates->sorted[workspace].regions, region, sizeof update);
    if (MMB_UNLIKELY(!record))
        return false;
    mmb_store64(record, update);
    return true;
}

/* Empties a workspace. */
mmb_status mmb_updates_flush(mmb_updates *updates, unsigned workspace, mmb_error *err);

/* Once all have been appended: what writes the file, with a thread for each workspace. `fill` must
 * call mmb_updates_fill, and may add cells of its own. */
mmb_payload_source mmb_updates_source(const mmb_updates *updates, mmb_builder *builder,
                                      mmb_window_filler *fill);
mmb_status mmb_updates_fill(const mmb_updates *updates, mmb_window *window, mmb_error *err);

#endif
