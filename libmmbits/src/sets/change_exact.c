/* Changing a bitmap or a tally in place. A chunk is prepared only if one of its cells will change,
 * so what changes nothing dirties nothing and cannot run out of disk. */
#include "sets/change.h"
#include "simd/cells.h"
#include "store/chunks.h"

enum {
    PREFETCH_AHEAD = 16
};

static bool would_change(mmb_operation operation, unsigned value, unsigned cell_bits)
{
    if (operation == MMB_REMOVE)
        return mmb_cell_can_fall(value, cell_bits);
    return operation == MMB_ADD ? value < mmb_cell_most(cell_bits) : value == 0;
}

static mmb_status grow_to_hold(mmb_writer *writer, const mmb_change *change, mmb_error *err)
{
    uint64_t highest = 0;
    for (size_t i = 0; i < change->count; i++)
        highest = mmb_max(highest, change->keys[i]);
    const uint64_t chunk = highest >> writer->file->header.chunk_shift;
    return writer->prepared[chunk] ? MMB_OK : mmb_grow(writer, chunk + 1, err);
}

mmb_status mmb_change_cells(mmb_writer *writer, mmb_change *change, mmb_error *err)
{
    mmb_file *file = writer->file;
    const mmb_header *header = &file->header;
    const unsigned bits = header->cell_bits;
    const mmb_operation operation = change->operation;
    if (operation != MMB_REMOVE)
        MMB_TRY(grow_to_hold(writer, change, err));

    for (size_t i = 0; i < change->count; change->done = ++i) {
        const uint64_t ahead = change->keys[mmb_min(i + PREFETCH_AHEAD, change->count - 1)];
        __builtin_prefetch(file->payload + (ahead < header->positions ? ahead * bits / 8 : 0));

        const uint64_t position = change->keys[i];
        const uint64_t chunk = position >> header->chunk_shift;
        bool has_bytes = false;
        if (position < header->positions)
            MMB_TRY(mmb_touch(file, chunk, &has_bytes, err));
        const unsigned value = has_bytes ? mmb_cell(file->payload, position, bits) : 0;
        change->answers[i] = value > 0;
        if (!would_change(operation, value, bits))
            continue;

        if (!writer->prepared[chunk])
            MMB_TRY(mmb_prepare(writer, chunk, err));
        if (operation == MMB_REMOVE)
            writer->cells_set -= mmb_lower_cell(file->payload, position, bits) == 1;
        else
            writer->cells_set += mmb_raise_cell(file->payload, position, bits) == 0;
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

mmb_status mmb_change_run(mmb_writer *writer, mmb_operation operation, mmb_run run,
                          mmb_answer *found, mmb_error *err)
{
    mmb_file *file = writer->file;
    const unsigned shift = file->header.chunk_shift;
    const bool adding = operation != MMB_REMOVE;
    if (adding)
        MMB_TRY(mmb_grow(writer, (run.last >> shift) + 1, err));

    *found = MMB_NO;
    for (uint64_t chunk = run.first >> shift; chunk <= run.last >> shift; chunk++) {
        const mmb_run part = mmb_run_within_chunk(&file->header, run, chunk);
        bool has_bytes;
        MMB_TRY(mmb_touch(file, chunk, &has_bytes, err));
        const uint64_t before = has_bytes ? count_run(file, part) : 0;
        const uint64_t after = adding ? part.last - part.first + 1 : 0;
        *found |= before > 0;
        if (before == after)
            continue;

        MMB_TRY(mmb_prepare(writer, chunk, err));
        mmb_fill_run(file->payload, part, adding);
        writer->cells_set += after - before;
    }
    return MMB_OK;
}
