#include "kinds/cells/updates.h"

#include <stdlib.h>

/* A region should fit the second-level cache. */
#define SMALLEST_REGION_SHIFT 2

/* A pass over the payload pays off once it makes several updates for each cache line. Past this
 * size, more room would cost more in page faults than it saves. */
#define LARGEST_ARENA (256 * MMB_MIB)

mmb_status mmb_updates_init(mmb_updates *updates, const mmb_builder *builder,
                            const mmb_header *header, mmb_update_applier *apply, size_t arena,
                            mmb_error *err)
{
    const uint64_t memory = builder->memory;
    const unsigned workspaces = builder->workspaces.count;
    const uint64_t payload = header->chunks * MMB_CHUNK_SIZE;
    const bool resides = arena == 0 && payload <= memory / 4 * 3;
    const bool spills = arena == 0 && !resides;
    if (resides)
        arena = mmb_min((memory - payload) / workspaces,
                        mmb_min(mmb_max(payload, MMB_SMALLEST_ARENA), LARGEST_ARENA));
    if (spills)
        arena = memory / 2 / workspaces;

    updates->workspaces = workspaces;
    updates->header = header;
    updates->apply = apply;
    updates->region_shift = SMALLEST_REGION_SHIFT;
    while ((header->chunks - 1) >> updates->region_shift >= mmb_partitions_for(arena))
        updates->region_shift++;
    updates->regions = ((header->chunks - 1) >> updates->region_shift) + 1;
    updates->window_chunks = (size_t)1 << updates->region_shift;
    while (spills && updates->window_chunks * MMB_CHUNK_SIZE > memory / 8 * 3 / workspaces)
        updates->window_chunks /= 2;

    for (size_t i = 0; i < updates->regions; i++)
        pthread_mutex_init(&updates->region_mutexes[i], NULL);
    for (unsigned i = 0; i < workspaces; i++)
        MMB_TRY(mmb_partitions_init(&updates->sorted[i].regions, updates->regions, arena,
                                    builder->temp_dir, err));
    if (!resides)
        return MMB_OK;
    updates->resident = mmb_pages_new(payload, MMB_HUGE_PAGES);
    updates->resident_touched = calloc(header->chunks, sizeof *updates->resident_touched);
    return updates->resident && updates->resident_touched ? MMB_OK : MMB_FAIL_MEMORY(err);
}

void mmb_updates_free(mmb_updates *updates)
{
    for (unsigned i = 0; i < updates->workspaces; i++)
        mmb_partitions_free(&updates->sorted[i].regions);
    for (size_t i = 0; i < updates->regions; i++)
        pthread_mutex_destroy(&updates->region_mutexes[i]);
    if (updates->resident)
        mmb_pages_free(updates->resident, updates->header->chunks * MMB_CHUNK_SIZE);
    free(updates->resident_touched);
}

struct target {
    const mmb_updates *updates;
    mmb_window window;
};

static mmb_status apply_records(void *context, const uint8_t *records, size_t size, mmb_error *err)
{
    (void)err;
    const struct target *target = context;
    target->updates->apply(target->updates->header, target->window, records,
                           size / sizeof(uint64_t));
    return MMB_OK;
}

static mmb_status apply_workspace(const mmb_updates *updates, unsigned workspace, mmb_window window,
                                  mmb_error *err)
{
    return mmb_partitions_visit(&updates->sorted[workspace].regions,
                                window.first_chunk >> updates->region_shift, apply_records,
                                &(struct target){updates, window}, err);
}

static mmb_window resident_window(const mmb_updates *updates, size_t region)
{
    const uint64_t first = region << updates->region_shift;
    return (mmb_window){first, mmb_min(updates->window_chunks, updates->header->chunks - first),
                        updates->resident + first * MMB_CHUNK_SIZE,
                        updates->resident_touched + first};
}

mmb_status mmb_updates_flush(mmb_updates *updates, unsigned workspace, mmb_error *err)
{
    if (!updates->resident)
        return mmb_partitions_spill(&updates->sorted[workspace].regions, err);

    /* Workspaces start at different regions, so that they seldom wait for each other. */
    atomic_store(&updates->resident_used, true);
    const size_t start = updates->regions * workspace / updates->workspaces;
    for (size_t i = 0; i < updates->regions; i++) {
        const size_t region = (start + i) % updates->regions;
        pthread_mutex_lock(&updates->region_mutexes[region]);
        const mmb_status status =
            apply_workspace(updates, workspace, resident_window(updates, region), err);
        pthread_mutex_unlock(&updates->region_mutexes[region]);
        MMB_TRY(status);
    }
    mmb_partitions_clear(&updates->sorted[workspace].regions);
    return MMB_OK;
}

mmb_status mmb_updates_fill(const mmb_updates *updates, mmb_window *window, mmb_error *err)
{
    if (atomic_load(&updates->resident_used)) {
        const mmb_window resident =
            resident_window(updates, window->first_chunk >> updates->region_shift);
        window->bytes = resident.bytes;
        memcpy(window->touched, resident.touched, window->chunks * sizeof *window->touched);
    }
    for (unsigned i = 0; i < updates->workspaces; i++)
        MMB_TRY(apply_workspace(updates, i, *window, err));
    return MMB_OK;
}

mmb_payload_source mmb_updates_source(const mmb_updates *updates, mmb_builder *builder,
                                      mmb_window_filler *fill)
{
    return (mmb_payload_source){fill, builder, updates->header->chunks, updates->window_chunks,
                                updates->workspaces};
}
