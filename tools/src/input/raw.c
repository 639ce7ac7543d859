/* The format of --binary: little-endian integers, with nothing between them. */
#include "input/work.h"

#include <sys/param.h>

static bool is_chosen(const struct input *input)
{
    return input->value_type;
}

static void prepare(struct blocks *blocks)
{
    blocks->unit = "value";
}

static size_t find_end(struct blocks *blocks, struct draft *draft, size_t fresh)
{
    (void)fresh;
    return draft->size - draft->size % blocks->input->value_type->size;
}

static void label(struct blocks *blocks, struct block *block)
{
    const char *refusal =
        block->is_first ? sniff_raw_refusal(block->name, block->data, block->size) : NULL;

    if (block->is_last && block->size)
        refusal = "ends in the middle of a value: it is truncated, or not of this --binary type";
    if (refusal)
        blocks_fail(blocks, block, refusal);
}

static void widen(int64_t *restrict values, const char *restrict records, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint32_t value;
        memcpy(&value, records + i * sizeof value, sizeof value);
        values[i] = value;
    }
}

static bool split(struct work *work)
{
    struct value_batch *batch = &work->values;
    const size_t size = work->blocks->input->value_type->size;

    batch->count = MIN(work->block.size / size - work->extent, VALUE_BATCH_SIZE);
    batch->first = work->extent;
    batch->records = work->block.data + work->extent * size;
    batch->record_size = size;
    work->extent += batch->count;

    if (size == sizeof(int64_t))
        memcpy(batch->values, batch->records, batch->count * size);
    else
        widen(batch->values, batch->records, batch->count);
    return batch->count;
}

const struct record_format raw_format = {
    .option = "--binary",
    .is_chosen = is_chosen,
    .prepare = prepare,
    .find_end = find_end,
    .label = label,
    .split = split,
};
