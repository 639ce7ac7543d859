/* Changing a bitmap or a tally in place. As in a filter, keys in prepared chunks are applied in
 * bulk, and any other is first read with no lock. */
#include "kinds/dense/dense.h"
#include "kinds/dense/positions.h"
#include "simd/cells.h"
#include "store/hold.h"
#include "store/prepare.h"

enum {
    KEYS_PER_HOLD = 256
};

struct change {
    mmb_operation operation;
    const uint64_t *positions;
    mmb_answer *answers; /* Whether each was present. */
    size_t done;         /* How many have been applied. */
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
static mmb_status change_prepared(mmb_writer *writer, struct change *change, size_t count,
                                  mmb_error *err)
{
    const mmb_header *header = &writer->file->header;
    uint8_t *payload = writer->file->payload;
    const unsigned bits = header->cell_bits;
    const mmb_operation operation = change->operation;
    const uint64_t *positions = change->positions + change->done;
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

static mmb_status change_alone(mmb_writer *writer, struct change *change, mmb_error *err)
{
    mmb_file *file = writer->file;
    const mmb_header *header = &file->header;
    const uint64_t position = change->positions[change->done];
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

/* For a run within one prepared chunk. *before is how many members it had. */
static mmb_status fill_run(mmb_writer *writer, mmb_run run, bool adding, uint64_t *before,
                           mmb_error *err)
{
    if (!adding)
        MMB_TRY(mmb_prepare_to_lower(writer, err));
    mmb_hold hold;
    MMB_TRY(mmb_hold_begin(writer, MMB_ALL_STRIPES, 0, &hold, err));
    *before = mmb_count_run(writer->file, run);
    if (!adding)
        mmb_add_to_delta(hold.delta, -(int64_t)*before);
    mmb_fill_run(writer->file->payload, run, adding);
    if (adding)
        mmb_add_to_delta(hold.delta, (int64_t)(run.last - run.first + 1 - *before));
    return mmb_hold_end(writer, &hold, MMB_OK, err);
}

static mmb_status change_run(mmb_writer *writer, mmb_operation operation, mmb_run run,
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
        uint64_t before = has_bytes ? mmb_count_run(file, part) : 0;
        if (before != (adding ? part.last - part.first + 1 : 0)) {
            MMB_TRY(mmb_prepare(writer, chunk, err));
            MMB_TRY(fill_run(writer, part, adding, &before, err));
        }
        *found |= before > 0;
    }
    return mmb_check_lease(writer, err);
}

mmb_status mmb_bitmap_change_range(mmb_writer *writer, mmb_operation operation, mmb_range range,
                                   mmb_answer *found, mmb_error *err)
{
    const mmb_header *header = &writer->file->header;
    mmb_run run;
    *found = MMB_NO;
    if (!mmb_is_removal(operation))
        MMB_TRY(mmb_run_of_range(header, range, &run, err));
    else if (!mmb_clip_range(header, range, &run))
        return MMB_OK;
    return change_run(writer, operation, run, found, err);
}

/* Applies a key that is not one value within the span, if it is a range, or else explains it. */
static mmb_status change_odd_key(mmb_writer *writer, mmb_operation operation, mmb_batch batch,
                                 mmb_answer *found, mmb_error *err)
{
    const mmb_header *header = &writer->file->header;
    const mmb_key_rule rule = header->hasher.rule;
    const bool takes_ranges = mmb_is_bitmap(header) && operation != MMB_TEST_AND_ADD;
    if (!mmb_is_removal(operation)) {
        mmb_run run;
        MMB_TRY(mmb_run_of_key(header, batch, 0, takes_ranges, &run, err));
        return change_run(writer, operation, run, found, err);
    }
    if (!takes_ranges || !batch.keys)
        return mmb_invalid_key(rule, batch, 0, err);

    mmb_range range;
    const mmb_key_fault fault = mmb_read_range(rule, batch.keys[0], &range);
    if (fault != MMB_KEY_VALID && !mmb_is_beyond_bitmaps(fault))
        return mmb_key_error(rule, batch.keys[0], fault, err);
    return mmb_bitmap_change_range(writer, operation, range, found, err);
}

mmb_status mmb_dense_change(mmb_writer *writer, mmb_operation operation, mmb_batch batch,
                            mmb_answer *answers, size_t *done, mmb_error *err)
{
    const mmb_file *file = writer->file;
    const mmb_header *header = &file->header;
    uint64_t positions[MMB_CHANGE_BATCH];
    const size_t count = mmb_is_removal(operation)
                             ? mmb_positions_to_ask(header, batch, positions)
                             : mmb_positions_to_store(header, batch, positions);
    if (count == 0) {
        MMB_TRY(change_odd_key(writer, operation, batch, answers, err));
        *done = 1;
        return MMB_OK;
    }

    struct change change = {operation, positions, answers, 0};
    mmb_status status = MMB_OK;
    while (change.done < count && status == MMB_OK) {
        const uint64_t *next = positions + change.done;
        const size_t most = mmb_min(count - change.done, KEYS_PER_HOLD);
        size_t ready = 0;
        while (ready < most && next[ready] < header->positions &&
               mmb_is_prepared(writer, next[ready] >> header->chunk_shift))
            mmb_fetch_far(file->payload + byte_of(header, next[ready++]));
        status = ready > 1 ? change_prepared(writer, &change, ready, err)
                           : change_alone(writer, &change, err);
    }
    *done = change.done;
    return status;
}
