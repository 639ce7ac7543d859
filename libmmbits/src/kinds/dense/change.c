/* Changing a bitmap or a tally in place. */
#include "sets/change.h"
#include "simd/cells.h"
#include "store/chunks.h"
#include "store/hold.h"
#include "store/prepare.h"

enum {
    KEYS_PER_HOLD = 256
};

static bool would_change(mmb_operation operation, unsigned value, unsigned cell_bits)
{
    if (mmb_is_removal(operation))
        return mmb_cell_can_fall(value, cell_bits);
    return operation == MMB_ADD ? value < mmb_cell_most(cell_bits) : value == 0;
}

/* The value stays a member, and a tally's "yes" is certain, so this must not pass for a removal. */
static bool removes_saturated(mmb_operation operation, unsigned value, unsigned cell_bits)
{
    return mmb_is_removal(operation) && value > 0 && !mmb_cell_can_fall(value, cell_bits);
}

static uint64_t byte_of(const mmb_header *header, uint64_t position)
{
    return position * header->cell_bits / 8;
}

/* Applies the next `count` keys, whose chunks are prepared. */
static mmb_status change_prepared(mmb_writer *writer, mmb_change *change, size_t count,
                                  mmb_error *err)
{
    const mmb_header *header = &writer->file->header;
    uint8_t *payload = writer->file->payload;
    const unsigned bits = header->cell_bits;
    const mmb_operation operation = change->operation;
    const uint64_t *positions = change->keys + change->done;
    mmb_answer *answers = change->answers + change->done;
    if (mmb_is_removal(operation))
        MMB_TRY(mmb_prepare_to_lower(writer, err));

    mmb_hold hold;
    const mmb_stripes stripes =
        count == 1 ? mmb_stripe_of(byte_of(header, positions[0])) : MMB_ALL_STRIPES;
    MMB_TRY(mmb_hold_begin(writer, stripes, 0, &hold, err));
    size_t i = 0;
    for (; i < count; i++) {
        const unsigned value = mmb_cell(payload, positions[i], bits);
        if (removes_saturated(operation, value, bits))
            break;
        answers[i] = value > 0;
        if (!would_change(operation, value, bits))
            continue;
        if (mmb_is_removal(operation))
            mmb_lower_cell(payload, positions[i], bits, hold.delta);
        else
            mmb_add_to_delta(hold.delta, mmb_raise_cell(payload, positions[i], bits) == 0);
    }
    MMB_TRY(mmb_hold_end(writer, &hold, MMB_OK, err));
    change->done += i;
    return i == count ? MMB_OK : MMB_ERR_SATURATED;
}

static mmb_status change_alone(mmb_writer *writer, mmb_change *change, mmb_error *err)
{
    mmb_file *file = writer->file;
    const mmb_header *header = &file->header;
    const uint64_t position = change->keys[change->done];
    const uint64_t chunk = position >> header->chunk_shift;
    bool has_bytes = false;
    if (position < header->positions)
        MMB_TRY(mmb_touch(file, chunk, &has_bytes, err));
    const unsigned value = has_bytes ? mmb_cell(file->payload, position, header->cell_bits) : 0;
    if (would_change(change->operation, value, header->cell_bits)) {
        MMB_TRY(mmb_prepare(writer, chunk, err));
        return change_prepared(writer, change, 1, err);
    }
    MMB_TRY(mmb_check_lease(writer, err));
    if (removes_saturated(change->operation, value, header->cell_bits))
        return MMB_ERR_SATURATED;
    change->answers[change->done++] = value > 0;
    return MMB_OK;
}

mmb_status mmb_change_cells(mmb_writer *writer, mmb_change *change, mmb_error *err)
{
    const mmb_file *file = writer->file;
    const mmb_header *header = &file->header;
    while (change->done < change->count) {
        const uint64_t *positions = change->keys + change->done;
        const size_t most = mmb_min(change->count - change->done, KEYS_PER_HOLD);
        size_t ready = 0;
        while (ready < most && positions[ready] < header->positions &&
               mmb_is_prepared(writer, positions[ready] >> header->chunk_shift))
            mmb_fetch_far(file->payload + byte_of(header, positions[ready++]));
        MMB_TRY(ready > 1 ? change_prepared(writer, change, ready, err)
                          : change_alone(writer, change, err));
    }
    return MMB_OK;
}

static uint64_t count_run(const mmb_file *file, mmb_run run)
{
    const uint64_t start = run.first - run.first % MMB_LINE_POSITIONS;
    const uint64_t end = mmb_round_up(run.last + 1, MMB_LINE_POSITIONS);
    uint64_t count = mmb_count_cells(&file->header, file->payload + start / 8, (end - start) / 8);
    for (uint64_t position = start; position < run.first; position++)
        count -= mmb_cell(file->payload, position, 1);
    for (uint64_t position = run.last + 1; position < end; position++)
        count -= mmb_cell(file->payload, position, 1);
    return count;
}

/* For a run within one prepared chunk. *before is how many members it had. */
static mmb_status fill_run(mmb_writer *writer, mmb_run run, bool adding, uint64_t *before,
                           mmb_error *err)
{
    if (!adding)
        MMB_TRY(mmb_prepare_to_lower(writer, err));
    mmb_hold hold;
    MMB_TRY(mmb_hold_begin(writer, MMB_ALL_STRIPES, 0, &hold, err));
    *before = count_run(writer->file, run);
    if (!adding)
        mmb_add_to_delta(hold.delta, -(int64_t)*before);
    mmb_fill_run(writer->file->payload, run, adding);
    if (adding)
        mmb_add_to_delta(hold.delta, (int64_t)(run.last - run.first + 1 - *before));
    return mmb_hold_end(writer, &hold, MMB_OK, err);
}

mmb_status mmb_change_run(mmb_writer *writer, mmb_operation operation, mmb_run run,
                          mmb_answer *found, mmb_error *err)
{
    mmb_file *file = writer->file;
    const unsigned shift = file->header.chunk_shift;
    const bool adding = !mmb_is_removal(operation);
    if (adding)
        MMB_TRY(mmb_grow(writer, (run.last >> shift) + 1, err));

    *found = MMB_NO;
    for (uint64_t chunk = run.first >> shift; chunk <= run.last >> shift; chunk++) {
        const mmb_run part = mmb_run_within_chunk(&file->header, run, chunk);
        bool has_bytes;
        MMB_TRY(mmb_touch(file, chunk, &has_bytes, err));
        uint64_t before = has_bytes ? count_run(file, part) : 0;
        if (before != (adding ? part.last - part.first + 1 : 0)) {
            MMB_TRY(mmb_prepare(writer, chunk, err));
            MMB_TRY(fill_run(writer, part, adding, &before, err));
        }
        *found |= before > 0;
    }
    return mmb_check_lease(writer, err);
}
