#include "store/prepare.h"

#include "store/hold.h"
#include "store/settle.h"
#include "store/sync.h"
#include "store/verify.h"

enum {
    /* Each extension costs a sync, and what is not used is a hole that sealing cuts off. */
    EXTENSION_FACTOR = 8
};

typedef mmb_status held_step(mmb_writer *writer, uint64_t argument, mmb_error *err);

static mmb_status with_every_stripe(mmb_writer *writer, held_step *step, uint64_t argument,
                                    mmb_error *err)
{
    mmb_hold hold;
    MMB_TRY(mmb_hold_begin(writer, MMB_ALL_STRIPES, 0, &hold, err));
    return mmb_hold_end(writer, &hold, step(writer, argument, err), err);
}

/* At no moment is there a trailer where the extent word does not point: a kill would leave it in a
 * chunk. */
static mmb_status extend_to_hold(mmb_writer *writer, uint64_t chunks, mmb_error *err)
{
    const mmb_file *file = writer->file;
    if (chunks <= writer->extent)
        return MMB_OK;
    /* A kind with a directory asks for all that it will need for a good while. */
    const uint64_t extent = file->header.has_directory
                                ? chunks
                                : mmb_min(chunks * EXTENSION_FACTOR, file->header.chunks);
    MMB_TRY(mmb_extend(&writer->space, writer->extent, extent, err));

    mmb_trailer *old = writer->trailer;
    writer->extent = extent;
    writer->extent_word = mmb_extent_encode(&file->header, extent);
    writer->trailer = mmb_trailer_at(file, extent);
    const uint64_t falling = atomic_exchange(&old->stripes[0].falling, 0);
    const uint64_t cleared = atomic_exchange(&old->stripes[0].cleared, 0);
    for (unsigned i = 0; i < MMB_STRIPES; i++)
        old->stripes[i].echo = 0;
    file->state->extent = writer->extent_word;
    writer->trailer->stripes[0].falling = falling;
    writer->trailer->stripes[0].cleared = cleared;
    for (unsigned i = 0; i < MMB_STRIPES; i++)
        writer->trailer->stripes[i].echo = file->state->stripes[i].sequence + 1;
    return MMB_OK;
}

static mmb_status put_in_use(mmb_writer *writer, uint64_t chunks, mmb_error *err)
{
    mmb_file_state state;
    MMB_TRY(mmb_file_read_state(writer->file, &state, err));
    state.chunks = mmb_max(state.chunks, chunks);
    mmb_file_write_state(writer->file, state);
    return MMB_OK;
}

mmb_status mmb_grow(mmb_writer *writer, uint64_t chunks, mmb_error *err)
{
    mmb_file_state state;
    MMB_TRY(mmb_file_read_state(writer->file, &state, err));
    if (chunks <= state.chunks)
        return MMB_OK;

    /* After power loss, a state that promises more than the file has would not open. */
    if (chunks > writer->durable_extent) {
        mmb_hold hold;
        MMB_TRY(mmb_hold_begin(writer, MMB_ALL_STRIPES, 0, &hold, err));
        const mmb_status status = extend_to_hold(writer, chunks, err);
        const uint64_t extent = writer->extent;
        MMB_TRY(mmb_hold_end(writer, &hold, status, err));
        MMB_TRY(mmb_sync_file(writer, err));
        writer->durable_extent = extent;
    }
    return with_every_stripe(writer, put_in_use, chunks, err);
}

/* While this writer lives, another can spoil a look only by a change to the entry or the state. */
static mmb_status check_chunk(const mmb_file *file, uint64_t chunk, mmb_verdict *verdict,
                              mmb_error *err)
{
    for (;;) {
        const uint64_t state = file->state->state;
        const uint64_t entry = *mmb_entry_at(file, chunk);
        MMB_TRY(mmb_look_closely(file, chunk, verdict, err));
        if (!mmb_is_damage(*verdict))
            return MMB_OK;
        if (state == file->state->state && entry == *mmb_entry_at(file, chunk))
            return MMB_OK;
    }
}

static mmb_status mark_dirty(mmb_writer *writer, uint64_t chunk, mmb_error *err)
{
    const mmb_file *file = writer->file;
    const mmb_header *header = &file->header;
    MMB_TRY(mmb_reserve(&writer->space, mmb_chunk_offset(header, chunk),
                        mmb_chunk_size(header, chunk), err));
    MMB_TRY(mmb_reserve(&writer->space, mmb_entry_offset(header, chunk), sizeof(uint64_t), err));
    writer->prepared_end = mmb_max(writer->prepared_end, chunk + 1);
    const uint64_t entry = *mmb_entry_at(file, chunk);
    if (mmb_entry_tag(entry) != MMB_TAG_DIRTY)
        *mmb_entry_at(file, chunk) = mmb_dirty_entry(header, chunk, mmb_entry_count(entry));
    return MMB_OK;
}

static mmb_status mark_cells_missing(mmb_writer *writer, uint64_t chunk, mmb_error *err)
{
    return mmb_mark_cells_missing(&writer->space, chunk, err);
}

mmb_status mmb_check_before_change(mmb_writer *writer, uint64_t chunk, mmb_verdict *verdict,
                                   mmb_error *err)
{
    MMB_TRY(check_chunk(writer->file, chunk, verdict, err));
    if (*verdict == MMB_FOUND_CELLS_MISSING)
        MMB_TRY(with_every_stripe(writer, mark_cells_missing, chunk, err));
    return mmb_is_damage(*verdict) ? mmb_chunk_error(writer->file, chunk, *verdict, err) : MMB_OK;
}

mmb_status mmb_prepare(mmb_writer *writer, uint64_t chunk, mmb_error *err)
{
    if (mmb_is_prepared(writer, chunk))
        return MMB_OK;
    if (writer->chunk_uses[chunk] == MMB_CHUNK_UNPREPARED) {
        const mmb_file *file = writer->file;
        MMB_TRY(mmb_grow(writer, chunk + 1, err));
        mmb_verdict verdict;
        MMB_TRY(mmb_check_before_change(writer, chunk, &verdict, err));
        MMB_TRY(with_every_stripe(writer, mark_dirty, chunk, err));
        if (verdict == MMB_FOUND_EMPTY)
            MMB_TRY(mmb_load_chunk(file, chunk, err));
    }
    if (atomic_exchange(&writer->chunk_uses[chunk], MMB_CHUNK_CHANGING) != MMB_CHUNK_CHANGING)
        writer->changing_chunks++;
    return MMB_OK;
}

static mmb_status set_falling(mmb_writer *writer, uint64_t unused, mmb_error *err)
{
    (void)unused;
    mmb_file_state state;
    MMB_TRY(mmb_file_read_state(writer->file, &state, err));
    state.falling = true;
    mmb_file_write_state(writer->file, state);
    /* For a copy that has already read the state. */
    writer->trailer->stripes[0].falling = writer->session;
    return MMB_OK;
}

mmb_status mmb_prepare_to_lower(mmb_writer *writer, mmb_error *err)
{
    if (writer->may_lower_cells)
        return MMB_OK;
    /* Whoever has set it already may not have finished the sync. */
    MMB_TRY(with_every_stripe(writer, set_falling, 0, err));
    MMB_TRY(mmb_sync_file(writer, err));
    writer->may_lower_cells = true;
    return MMB_OK;
}
