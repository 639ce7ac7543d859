#include "store/count.h"

#include "store/chunks.h"
#include "store/torn.h"

#include <inttypes.h>

mmb_status mmb_read_count(const mmb_file *file, uint64_t *count, mmb_error *err)
{
    if (!mmb_running_count(&file->header, file->state, count))
        return MMB_FAIL(err, MMB_ERR_DAMAGED, "%s: damaged: the count fails its check", file->path);
    return MMB_OK;
}

/* Takes a clean entry's word for its chunk, unless the file is torn. */
static mmb_status count_in_chunk(const mmb_file *file, uint64_t chunk, uint64_t entry, bool torn,
                                 uint64_t *cells, mmb_error *err)
{
    const mmb_header *header = &file->header;
    const bool clean = mmb_entry_tag(entry) == MMB_TAG_CLEAN;
    *cells = mmb_entry_count(entry);
    if (clean ? !torn : entry == mmb_empty_entry(header, chunk))
        return MMB_OK;
    if (!clean && !mmb_is_dirty_entry(header, chunk, entry))
        return mmb_chunk_error(file, chunk, MMB_FOUND_BAD_ENTRY, err);
    return mmb_count_in_chunk(file, chunk, cells, err);
}

mmb_status mmb_clip_to_use(const mmb_file *file, mmb_chunk_range *chunks, mmb_error *err)
{
    mmb_file_state state;
    MMB_TRY(mmb_file_read_state(file, &state, err));
    chunks->end = mmb_min(chunks->end, state.chunks);
    return MMB_OK;
}

mmb_status mmb_count_chunks(const mmb_file *file, mmb_chunk_range chunks, bool torn,
                            uint64_t *count, mmb_error *err)
{
    MMB_TRY(mmb_clip_to_use(file, &chunks, err));
    *count = 0;
    for (uint64_t chunk = chunks.first; chunk < chunks.end; chunk++) {
        const uint64_t entry = atomic_load(mmb_entry_at(file, chunk));
        uint64_t cells;
        MMB_TRY(count_in_chunk(file, chunk, entry, torn, &cells, err));
        *count += cells;
    }
    return MMB_OK;
}

mmb_status mmb_cells_set(const mmb_file *file, uint64_t *count, mmb_error *err)
{
    const mmb_state_sector *sector = file->state;
    const uint64_t session = atomic_load(&sector->session);
    mmb_file_state state;
    mmb_consistency consistency = {.count = MMB_COUNT_EXACT};
    MMB_TRY(mmb_file_read_state(file, &state, err));
    if (!mmb_is_sealed(state))
        MMB_TRY(mmb_check_consistency(file->fd, &file->header, file->path, &consistency, err));

    /* The deltas move into the count word only while `stale` is set and `session` changes. */
    if (consistency.count == MMB_COUNT_EXACT) {
        MMB_TRY(mmb_read_count(file, count, err));
        if (!atomic_load(&sector->stale) && atomic_load(&sector->session) == session)
            return MMB_OK;
    }
    return mmb_count_chunks(file, MMB_ALL_CHUNKS, consistency.torn, count, err);
}

mmb_status mmb_check_count(const mmb_file *file, mmb_staleness staleness, uint64_t *count,
                           mmb_chunk_range *suspects, mmb_error *err)
{
    uint64_t expected;
    mmb_file_state state;
    *suspects = (mmb_chunk_range){0, 0};
    MMB_TRY(mmb_read_count(file, &expected, err));
    MMB_TRY(mmb_file_read_state(file, &state, err));

    *count = 0;
    for (uint64_t chunk = 0; chunk < state.chunks; chunk++) {
        const uint64_t entry = atomic_load(mmb_entry_at(file, chunk));
        uint64_t cells;
        MMB_TRY(count_in_chunk(file, chunk, entry, false, &cells, err));
        if (cells < mmb_entry_floor(entry, state)) {
            *suspects = (mmb_chunk_range){chunk, chunk + 1};
            return mmb_chunk_error(file, chunk, MMB_FOUND_CELLS_MISSING, err);
        }
        *count += cells;
    }

    if (mmb_is_miscount(staleness, expected, *count)) {
        *suspects = (mmb_chunk_range){0, state.chunks};
        return MMB_FAIL(err, MMB_ERR_DAMAGED,
                        "%s: damaged: it has %" PRIu64 " cells set where its writers left %" PRIu64
                        ", so keys may have been lost",
                        file->path, *count, expected);
    }
    return MMB_OK;
}
