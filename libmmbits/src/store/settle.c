#include "store/settle.h"

#include "store/chunks.h"
#include "store/count.h"
#include "store/verify.h"

mmb_status mmb_mark_cells_missing(mmb_space *space, uint64_t chunk, mmb_error *err)
{
    MMB_TRY(
        mmb_reserve(space, mmb_entry_offset(&space->file->header, chunk), sizeof(uint64_t), err));
    mmb_raise_floor(space->file, chunk, MMB_CELLS_MISSING);
    return MMB_OK;
}

mmb_status mmb_settle_count(mmb_space *space, mmb_staleness staleness, uint64_t *count,
                            mmb_error *err)
{
    const mmb_file *file = space->file;
    mmb_chunk_range suspects;
    const mmb_status status = mmb_check_count(file, staleness, count, &suspects, err);
    MMB_TRY(mmb_unless_overwritten(&file->mapping, MMB_OK, err));
    for (uint64_t chunk = suspects.first; chunk < suspects.end; chunk++)
        MMB_TRY(mmb_mark_cells_missing(space, chunk, err));
    return status;
}

static mmb_status recover_chunk(mmb_space *space, uint64_t chunk, mmb_reporter *reporter,
                                mmb_error *err)
{
    const mmb_file *file = space->file;
    mmb_verdict verdict;
    MMB_TRY(mmb_look_closely(file, chunk, &verdict, err));
    const bool newer = verdict == MMB_FOUND_BAD_BYTES;
    if (newer)
        MMB_TRY(mmb_excuse_torn_chunk(file, chunk, &verdict, err));
    if (mmb_is_damage(verdict))
        return mmb_chunk_error(file, chunk, verdict, err);
    if (!newer)
        return MMB_OK;

    mmb_report_chunk(reporter, chunk, false, "changed after its checksum was made");
    const uint64_t floor = mmb_entry_count(atomic_load(mmb_entry_at(file, chunk)));
    return mmb_store_entry(space, chunk, mmb_dirty_entry(&file->header, chunk, floor), err);
}

mmb_status mmb_recover(mmb_space *space, mmb_finding_callback *report, void *context,
                       mmb_error *err)
{
    const mmb_file *file = space->file;
    mmb_file_state state;
    MMB_TRY(mmb_file_read_state(file, &state, err));

    mmb_reporter reporter = {.header = &file->header, .report = report, .context = context};
    mmb_status status = MMB_OK;
    for (uint64_t chunk = 0; chunk < state.chunks && status == MMB_OK; chunk++)
        status = recover_chunk(space, chunk, &reporter, err);
    mmb_report_end(&reporter);
    return status;
}

mmb_status mmb_settle_table(mmb_space *space, mmb_error *err)
{
    const mmb_file *file = space->file;
    const mmb_header *header = &file->header;
    mmb_file_state state;
    MMB_TRY(mmb_file_read_state(file, &state, err));

    for (uint64_t chunk = 0; chunk < state.chunks; chunk++) {
        if (!mmb_is_dirty_entry(header, chunk, atomic_load(mmb_entry_at(file, chunk))))
            continue;
        const uint64_t entry = mmb_entry_of_bytes(header, chunk, mmb_chunk_bytes(file, chunk));
        MMB_TRY(mmb_unless_overwritten(&file->mapping, MMB_OK, err));
        MMB_TRY(mmb_store_entry(space, chunk, entry, err));
    }
    return MMB_OK;
}
