#include "store/census.h"

#include "store/chunks.h"
#include "store/lock.h"

mmb_status mmb_read_count(const mmb_file *file, uint64_t *count, mmb_error *err)
{
    if (!mmb_count_decode(&file->header, atomic_load(&file->state->count), count))
        return MMB_FAIL(err, MMB_ERR_DAMAGED, "%s: damaged: the count fails its check", file->path);
    return MMB_OK;
}

mmb_status mmb_recount(const mmb_file *file, bool clean_too, uint64_t *count, mmb_error *err)
{
    const mmb_header *header = &file->header;
    mmb_file_state state;
    MMB_TRY(mmb_file_read_state(file, &state, err));

    *count = 0;
    for (uint64_t chunk = 0; chunk < state.chunks; chunk++) {
        const uint64_t entry = atomic_load(&file->table[chunk]);
        const bool clean = mmb_entry_tag(entry) == MMB_TAG_CLEAN;
        if (clean && !clean_too) {
            *count += mmb_entry_count(entry);
        } else if (clean || entry == mmb_dirty_entry(header, chunk)) {
            MMB_TRY(mmb_load_chunk(file, chunk, err));
            *count += mmb_count_cells(header, mmb_chunk_bytes(file, chunk),
                                      mmb_chunk_size(header, chunk));
        } else if (entry != mmb_empty_entry(header, chunk)) {
            return mmb_chunk_error(file, chunk, MMB_FOUND_BAD_ENTRY, err);
        }
    }
    return MMB_OK;
}

mmb_status mmb_cells_set(const mmb_file *file, uint64_t *count, mmb_error *err)
{
    bool outlived;
    MMB_TRY(mmb_file_outlived_boot(file, &outlived, err));
    if (outlived)
        return mmb_recount(file, true, count, err);

    if (atomic_load(&file->state->busy)) {
        bool in_turn;
        MMB_TRY(mmb_lock_is_held(file->fd, MMB_LOCK_TURN, file->path, &in_turn, err));
        if (!in_turn && atomic_load(&file->state->busy))
            return mmb_recount(file, false, count, err);
    }
    return mmb_read_count(file, count, err);
}
