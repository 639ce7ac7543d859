#include "store/reuse.h"

#include "core/filesystem.h"
#include "core/system.h"
#include "store/chunks.h"
#include "store/directory.h"

#include <fcntl.h>

static bool is_discarded(const mmb_file *file, uint64_t chunk)
{
    const uint64_t entry = *mmb_entry_at(file, chunk);
    return mmb_entry_count(entry) == MMB_DISCARDED &&
           mmb_is_dirty_entry(&file->header, chunk, entry);
}

mmb_status mmb_discard_chunks(mmb_writer *writer, mmb_chunk_range chunks, mmb_error *err)
{
    const mmb_file *file = writer->file;
    MMB_TRY(mmb_clip_to_use(file, &chunks, err));
    for (uint64_t chunk = chunks.first; chunk < chunks.end; chunk++) {
        const uint64_t entry = *mmb_entry_at(file, chunk);
        if (mmb_entry_tag(entry) == MMB_TAG_EMPTY || mmb_entry_count(entry) >= MMB_DISCARDED)
            continue;
        mmb_announce_change(file);
        MMB_TRY(mmb_store_entry(&writer->space, chunk,
                                mmb_dirty_entry(&file->header, chunk, MMB_DISCARDED), err));
    }
    return MMB_OK;
}

mmb_status mmb_keep_chunks(mmb_writer *writer, mmb_chunk_range chunks, mmb_error *err)
{
    const mmb_file *file = writer->file;
    MMB_TRY(mmb_clip_to_use(file, &chunks, err));
    for (uint64_t chunk = chunks.first; chunk < chunks.end; chunk++) {
        if (!is_discarded(file, chunk))
            continue;
        mmb_announce_change(file);
        MMB_TRY(
            mmb_store_entry(&writer->space, chunk, mmb_dirty_entry(&file->header, chunk, 0), err));
    }
    return MMB_OK;
}

/* The first run of discarded chunks from `first` on. It has no page of the table within it. */
static mmb_chunk_range next_run(const mmb_file *file, uint64_t first, uint64_t end)
{
    while (first < end && !is_discarded(file, first))
        first++;
    mmb_chunk_range run = {first, first};
    while (run.end < mmb_min(end, mmb_group_end(&file->header, first)) &&
           is_discarded(file, run.end))
        run.end++;
    return run;
}

/* On tmpfs even reading a hole takes room, and raises SIGBUS if there is none. Other processes have
 * found these chunks fit, and may yet read them. */
static bool punch_hole(const mmb_file *file, uint64_t start, uint64_t end)
{
    return start < end && !mmb_reads_fill_holes(file->fd) &&
           fallocate(file->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)start,
                     (off_t)(end - start)) == 0;
}

/* Whole units go back to the file system, where it can take them. Part of one may not, since
 * writers count on the rest of it having been reserved. */
static void zero_run(const mmb_file *file, mmb_chunk_range run)
{
    const uint64_t start = mmb_chunk_offset(&file->header, run.first);
    const uint64_t end = mmb_chunk_end(&file->header, run.end - 1);
    const uint64_t hole_start = mmb_round_up(start, MMB_HUGE_PAGE);
    const uint64_t hole_end = end - end % MMB_HUGE_PAGE;
    const bool punched = punch_hole(file, hole_start, hole_end);

    uint8_t *bytes = mmb_mapped_bytes(&file->mapping);
    for (uint64_t at = start; at < end; at += MMB_PAGE_SIZE)
        if (!(punched && at >= hole_start && at < hole_end) &&
            !mmb_all_zero(bytes + at, MMB_PAGE_SIZE))
            memset(bytes + at, 0, MMB_PAGE_SIZE);
}

mmb_status mmb_clear_discarded(mmb_writer *writer, mmb_hold *hold, uint64_t *epoch, bool *any,
                               mmb_error *err)
{
    const mmb_file *file = writer->file;
    mmb_chunk_range used = MMB_ALL_CHUNKS;
    MMB_TRY(mmb_clip_to_use(file, &used, err));

    /* All that can fail comes first, so that the count never parts from the cells for long. */
    uint64_t cells = 0;
    *any = false;
    for (uint64_t chunk = 0; chunk < used.end; chunk++) {
        if (!is_discarded(file, chunk))
            continue;
        *any = true;
        MMB_TRY(mmb_load_chunk(file, chunk, err));
        const uint64_t count = mmb_count_chunk(file, chunk);
        if (count > 0)
            MMB_TRY(mmb_reserve(&writer->space, mmb_chunk_offset(&file->header, chunk),
                                MMB_CHUNK_SIZE, err));
        cells += count;
    }
    if (cells == 0)
        return MMB_OK;

    /* The mark is for a copy, and the epoch for a reader, that has already read the count. */
    mmb_add_to_delta(hold->delta, -(int64_t)cells);
    writer->trailer->stripes[0].cleared = writer->trailer->stripes[0].echo;
    *epoch = mmb_change_directory(writer, hold, NULL);
    for (mmb_chunk_range run = next_run(file, 0, used.end); run.first < run.end;
         run = next_run(file, run.end, used.end))
        zero_run(file, run);
    return MMB_OK;
}
