/* The steps of "Reusing chunks" in format-spec/sharing.md.
 *
 * Nobody owns the work. Every writer that needs a stage takes the steps, each of which may be
 * repeated, and the first to reach the last one wins. So a writer that dies or stops between two
 * steps holds up nobody. */
#include "kinds/staged/next_stage.h"

#include "kinds/staged/plan.h"
#include "store/prepare.h"
#include "store/reuse.h"
#include "store/sync.h"

struct work {
    mmb_writer *writer;
    mmb_chain kept; /* With the epoch that this writer last saw or left. */
    mmb_chain_stage next;
    mmb_chunk_range
        discards[MMB_RECORDS + 1]; /* The expired stages' chunks, and then the next's. */
    size_t discard_count;
    bool any_discarded;
    bool overtaken; /* Another writer has changed the directory. */
};

typedef mmb_status step(struct work *work, mmb_hold *hold, mmb_error *err);

static mmb_status take_step(struct work *work, step *take, mmb_error *err)
{
    mmb_hold hold;
    MMB_TRY(mmb_hold_begin(work->writer, MMB_ALL_STRIPES, 0, &hold, err));
    work->overtaken = mmb_epoch(work->writer->file) != work->kept.epoch;
    return mmb_hold_end(work->writer, &hold, work->overtaken ? MMB_OK : take(work, &hold, err),
                        err);
}

static void store_chain(struct work *work, mmb_hold *hold)
{
    mmb_record records[MMB_RECORDS];
    mmb_records_of_chain(&work->kept, records);
    work->kept.epoch = mmb_change_directory(work->writer, hold, records);
}

static mmb_status retire(struct work *work, mmb_hold *hold, mmb_error *err)
{
    /* Power loss can keep a stage's record, and lose the entries that were stored with it. */
    for (size_t i = 0; i < work->kept.count; i++)
        MMB_TRY(mmb_keep_chunks(work->writer, mmb_chunks_of(&work->kept.stages[i]), err));

    for (size_t i = 0; i < work->discard_count; i++)
        MMB_TRY(mmb_discard_chunks(work->writer, work->discards[i], err));
    if (work->discard_count > 1 || mmb_is_odd_epoch(mmb_epoch(work->writer->file)))
        store_chain(work, hold);
    return MMB_OK;
}

static mmb_status clear(struct work *work, mmb_hold *hold, mmb_error *err)
{
    return mmb_clear_discarded(work->writer, hold, &work->kept.epoch, &work->any_discarded, err);
}

static mmb_status publish(struct work *work, mmb_hold *hold, mmb_error *err)
{
    const mmb_header *header = &work->writer->file->header;
    const mmb_chunk_range chunks = mmb_chunks_of(&work->next);
    const uint64_t offset = mmb_chunk_offset(header, chunks.first);
    MMB_TRY(mmb_reserve_again(&work->writer->space, offset,
                              mmb_chunk_end(header, chunks.end - 1) - offset, err));
    MMB_TRY(mmb_keep_chunks(work->writer, MMB_ALL_CHUNKS, err));

    /* A short step back must not cut short the keys that come after it, if it is then undone. */
    mmb_chain *chain = &work->kept;
    work->next.start = mmb_real_time();
    if (chain->count > 0 && chain->stages[0].start > work->next.start &&
        chain->stages[0].start <= work->next.start + mmb_window_length(header))
        work->next.start = chain->stages[0].start;
    memmove(chain->stages + 1, chain->stages, chain->count++ * sizeof *chain->stages);
    chain->stages[0] = work->next;
    store_chain(work, hold);
    return MMB_OK;
}

static mmb_status plan(struct work *work, const mmb_chain *chain, mmb_error *err)
{
    const mmb_file *file = work->writer->file;
    const int64_t now = mmb_time_for(&file->header);
    work->kept.epoch = chain->epoch;
    for (const mmb_chain_stage *each = chain->stages; each < chain->stages + chain->count; each++) {
        if (now < mmb_expiry_of(&file->header, each))
            work->kept.stages[work->kept.count++] = *each;
        else
            work->discards[work->discard_count++] = mmb_chunks_of(each);
    }
    if (chain->count > 0 && chain->stages[0].serial == UINT64_MAX)
        return MMB_FAIL(err, MMB_ERR_FULL, "%s: full: its stages have used every serial number",
                        file->path);
    MMB_TRY(mmb_plan_stage(file, &work->kept, &work->next, err));
    work->next.serial = chain->count > 0 ? chain->stages[0].serial + 1 : 1;
    work->discards[work->discard_count++] = mmb_chunks_of(&work->next);
    return MMB_OK;
}

static mmb_status check_discards(const struct work *work, mmb_error *err)
{
    for (size_t i = 0; i < work->discard_count; i++) {
        mmb_chunk_range chunks = work->discards[i];
        MMB_TRY(mmb_clip_to_use(work->writer->file, &chunks, err));
        for (uint64_t chunk = chunks.first; chunk < chunks.end; chunk++)
            MMB_TRY(mmb_check_before_change(work->writer, chunk, &(mmb_verdict){0}, err));
    }
    return MMB_OK;
}

mmb_status mmb_begin_stage(mmb_writer *writer, const mmb_chain *chain, mmb_error *err)
{
    struct work work = {.writer = writer};
    MMB_TRY(mmb_check_lease(writer, err));
    MMB_TRY(plan(&work, chain, err));
    MMB_TRY(mmb_grow(writer, mmb_chunks_of(&work.next).end, err));
    MMB_TRY(check_discards(&work, err));

    /* Even if this step finds nothing to do, whoever did it may have died before its sync. */
    MMB_TRY(take_step(&work, retire, err));
    if (work.overtaken)
        return MMB_OK;
    MMB_TRY(mmb_sync_file(writer, err));

    MMB_TRY(take_step(&work, clear, err));
    if (work.overtaken)
        return MMB_OK;
    if (work.any_discarded)
        MMB_TRY(mmb_sync_file(writer, err));
    return take_step(&work, publish, err);
}

mmb_status mmb_end_odd_epoch(mmb_writer *writer, mmb_error *err)
{
    mmb_hold hold;
    MMB_TRY(mmb_hold_begin(writer, MMB_ALL_STRIPES, 0, &hold, err));
    if (mmb_is_odd_epoch(mmb_epoch(writer->file)))
        (void)mmb_change_directory(writer, &hold, NULL);
    return mmb_hold_end(writer, &hold, MMB_OK, err);
}
