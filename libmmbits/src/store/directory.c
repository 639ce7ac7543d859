#include "store/directory.h"

#include "store/count.h"

mmb_flaw mmb_look_at_directory(const mmb_file *file, mmb_directory *directory)
{
    const mmb_stored_directory *stored = mmb_directory_of(file);
    for (;;) {
        const uint64_t epoch = stored->epoch;
        uint64_t heads[MMB_RECORDS];
        for (size_t i = 0; i < MMB_RECORDS; i++)
            heads[i] = stored->records[i].head;

        /* A writer changes a record's head before the rest of it, and only once in an epoch. */
        const mmb_flaw flaw = mmb_directory_decode(&file->header, stored, directory);
        bool changed = false;
        for (size_t i = 0; flaw.text && i < MMB_RECORDS; i++)
            changed |= stored->records[i].head != heads[i];
        if (!changed && stored->epoch == epoch)
            return flaw;
    }
}

mmb_status mmb_read_directory(const mmb_file *file, mmb_directory *directory, mmb_error *err)
{
    const mmb_flaw flaw = mmb_look_at_directory(file, directory);
    if (flaw.text)
        return MMB_FAIL(err, MMB_ERR_DAMAGED, "%s: damaged at byte %zu: %s", file->path, flaw.at,
                        flaw.text);
    return MMB_OK;
}

static void store_record(const mmb_file *file, size_t index, const mmb_record *record)
{
    const mmb_header *header = &file->header;
    mmb_stored_record *stored = &mmb_directory_of(file)->records[index];
    const uint64_t head = mmb_record_head(header, index, record);
    if (stored->head == head)
        return;
    stored->head = mmb_record_head(header, index, &(mmb_record){.tag = MMB_RECORD_CHANGING});
    for (unsigned i = 0; i < MMB_RECORD_WORDS; i++)
        stored->words[i] = record->words[i];
    stored->head = head;
}

void mmb_announce_change(const mmb_file *file)
{
    mmb_directory_of(file)->epoch = mmb_epoch_encode(&file->header, mmb_epoch(file) | 1);
}

/* The last step makes readers look again. The first tells the next writer to take that step, if
 * this one dies before it. */
uint64_t mmb_change_directory(const mmb_writer *writer, mmb_hold *hold, const mmb_record *records)
{
    const mmb_file *file = writer->file;
    mmb_word *epoch = &mmb_directory_of(file)->epoch;
    file->state->limit = 0;
    hold->first_room = 0;

    mmb_announce_change(file);
    for (size_t i = 0; records && i < MMB_RECORDS; i++)
        store_record(file, i, &records[i]);
    *epoch = mmb_epoch_encode(&file->header, *epoch + 1);
    return *epoch;
}

bool mmb_has_limit(const mmb_file *file)
{
    return mmb_limit_decode(&file->header, file->state->limit, &(uint64_t){0});
}

mmb_status mmb_set_limit(const mmb_writer *writer, mmb_hold *hold, uint64_t cells, mmb_error *err)
{
    const mmb_file *file = writer->file;
    uint64_t count;
    MMB_TRY(mmb_read_count(file, &count, err));
    file->state->limit = mmb_limit_encode(&file->header, count + cells);
    hold->first_delta = *hold->delta;
    hold->first_room = cells;
    return MMB_OK;
}
