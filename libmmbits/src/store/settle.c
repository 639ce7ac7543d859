#include "store/settle.h"

#include "store/census.h"
#include "store/chunks.h"
#include "store/verify.h"

enum {
    ENTRIES_PER_SKIP = 2048
};

mmb_status mmb_settle_count(const mmb_file *file, mmb_error *err)
{
    if (!atomic_load(&file->state->busy))
        return MMB_OK;
    uint64_t count;
    MMB_TRY(mmb_recount(file, false, &count, err));
    atomic_store(&file->state->count, mmb_count_encode(&file->header, count));
    atomic_store(&file->state->busy, 0);
    return MMB_OK;
}

static mmb_status recover_chunk(mmb_space *space, uint64_t chunk, mmb_reporter *reporter,
                                mmb_error *err)
{
    const mmb_file *file = space->file;
    mmb_verdict verdict;
    MMB_TRY(mmb_look_closely(file, chunk, &verdict, err));
    if (verdict == MMB_FOUND_BAD_ENTRY)
        return mmb_chunk_error(file, chunk, verdict, err);
    if (verdict != MMB_FOUND_BAD_BYTES)
        return MMB_OK;

    mmb_report_chunk(reporter, chunk, false,
                     "did not match its checksum after a restart, and was kept as found");
    return mmb_store_entry(space, chunk, mmb_dirty_entry(&file->header, chunk), err);
}

mmb_status mmb_recover(mmb_space *space, mmb_finding_callback *report, void *context,
                       mmb_error *err)
{
    const mmb_file *file = space->file;
    mmb_file_state state;
    MMB_TRY(mmb_file_read_state(file, &state, err));
    MMB_TRY(mmb_cut_back(file, err));

    mmb_reporter reporter = {.header = &file->header, .report = report, .context = context};
    mmb_status status = MMB_OK;
    for (uint64_t chunk = 0; chunk < state.chunks && status == MMB_OK; chunk++)
        status = recover_chunk(space, chunk, &reporter, err);
    mmb_report_end(&reporter);
    MMB_TRY(status);

    atomic_store(&file->state->busy, 1);
    return mmb_settle_count(file, err);
}

/* Moves *chunk over the zeroed entries that follow it, as far as they come in long runs. */
static mmb_status skip_zeroed_entries(const mmb_file *file, uint64_t *chunk, uint64_t end,
                                      mmb_error *err)
{
    for (bool zeroed = true; zeroed && end - *chunk > ENTRIES_PER_SKIP;) {
        MMB_TRY(mmb_entries_are_zeroed(file, *chunk + 1, ENTRIES_PER_SKIP, &zeroed, err));
        *chunk += zeroed ? ENTRIES_PER_SKIP : 0;
    }
    return MMB_OK;
}

mmb_status mmb_settle_table(mmb_space *space, mmb_error *err)
{
    const mmb_file *file = space->file;
    const mmb_header *header = &file->header;
    mmb_file_state state;
    MMB_TRY(mmb_file_read_state(file, &state, err));

    for (uint64_t chunk = 0; chunk < state.chunks; chunk++) {
        const uint64_t entry = atomic_load(&file->table[chunk]);
        if (entry == 0)
            MMB_TRY(skip_zeroed_entries(file, &chunk, state.chunks, err));

        /* An entry that damage has made to look dirty must not get a checksum. */
        if (mmb_entry_tag(entry) != MMB_TAG_DIRTY || entry != mmb_dirty_entry(header, chunk))
            continue;
        MMB_TRY(mmb_load_chunk(file, chunk, err));
        MMB_TRY(mmb_store_entry(
            space, chunk, mmb_entry_of_bytes(header, chunk, mmb_chunk_bytes(file, chunk)), err));
    }
    return mmb_cut_back(file, err);
}
