#include "kinds/exact/number_sort.h"

#include "core/system.h"
#include "core/threads.h"
#include "kinds/exact/encoder.h"
#include "kinds/runs/combine.h"
#include "spill/radix.h"

#include <stdlib.h>

enum {
    READ_SIZE = 64 * MMB_KIB,
    /* In a stream, a block's bytes follow its base and its descriptor. */
    BLOCK_HEAD_SIZE = 2 * sizeof(uint64_t),
};

/* The firsts and the lasts of some runs, each sorted apart from the other. That loses which belong
 * together, but not their union: it has a gap wherever first i + 1 is beyond last i. */
struct sorted_cursor {
    mmb_run_cursor cursor;
    const uint64_t *firsts;
    const uint64_t *lasts;
    size_t count;
    size_t next;
    mmb_run runs[256];
};

static mmb_status next_sorted(mmb_run_cursor *base, uint64_t from, mmb_segment *segment,
                              mmb_error *err)
{
    (void)from;
    (void)err;
    struct sorted_cursor *cursor = (struct sorted_cursor *)base;
    const uint64_t *firsts = cursor->firsts;
    const uint64_t *lasts = cursor->lasts;
    const size_t end = cursor->count;
    size_t count = 0;
    size_t i = cursor->next;
    for (; i < end && count < MMB_LENGTH(cursor->runs); i++) {
        const uint64_t first = firsts[i];
        while (i + 1 < end &&
               MMB_UNLIKELY(firsts[i + 1] <= lasts[i] || firsts[i + 1] - 1 == lasts[i]))
            i++;
        cursor->runs[count++] = (mmb_run){first, lasts[i]};
    }
    cursor->next = i;
    *segment = (mmb_segment){.runs = cursor->runs, .count = count};
    return MMB_OK;
}

struct stream_cursor {
    mmb_run_cursor cursor;
    const mmb_spool *spool;
    uint64_t next; /* These are offsets in the spool. */
    uint64_t end;
    uint64_t buffer_start;
    uint64_t buffer_end;
    mmb_unpacked room;
    uint8_t buffer[READ_SIZE + MMB_NUMBER_SLACK];
};

static mmb_status next_of_stream(mmb_run_cursor *base, uint64_t from, mmb_segment *segment,
                                 mmb_error *err)
{
    (void)from;
    struct stream_cursor *cursor = (struct stream_cursor *)base;
    *segment = (mmb_segment){0};
    if (cursor->next == cursor->end)
        return MMB_OK;
    if (cursor->buffer_end <
        mmb_min(cursor->next + BLOCK_HEAD_SIZE + MMB_MAX_BLOCK_SIZE, cursor->end)) {
        cursor->buffer_start = cursor->next;
        cursor->buffer_end = mmb_min(cursor->next + READ_SIZE, cursor->end);
        MMB_TRY(mmb_spool_read(cursor->spool, cursor->buffer, cursor->buffer_end - cursor->next,
                               cursor->next, err));
    }

    const uint8_t *head = cursor->buffer + (cursor->next - cursor->buffer_start);
    const mmb_block block = {mmb_load64(head), mmb_load64(head + 8), head + BLOCK_HEAD_SIZE};
    cursor->next += BLOCK_HEAD_SIZE + mmb_block_size(block.descriptor);
    if (!mmb_is_descriptor(block.descriptor) || cursor->next > cursor->buffer_end ||
        !mmb_unpack_block(&block, &cursor->room, segment))
        return mmb_scratch_corrupt(&cursor->spool->file, err);
    return MMB_OK;
}

/* These two give NULL if memory ran out. */

static mmb_run_cursor *open_sorted(const uint64_t *firsts, const uint64_t *lasts, size_t count)
{
    struct sorted_cursor *cursor = malloc(sizeof *cursor);
    if (cursor)
        *cursor = (struct sorted_cursor){.cursor = {next_sorted, mmb_run_cursor_free, NULL},
                                         .firsts = firsts,
                                         .lasts = lasts,
                                         .count = count};
    return (mmb_run_cursor *)cursor;
}

static mmb_run_cursor *open_stream(const mmb_number_sorter *sorter, size_t stream)
{
    struct stream_cursor *cursor = calloc(1, sizeof *cursor);
    if (!cursor)
        return NULL;
    cursor->cursor = (mmb_run_cursor){next_of_stream, mmb_run_cursor_free, NULL};
    cursor->spool = &sorter->spool;
    cursor->next = stream > 0 ? sorter->stream_ends[stream - 1] : 0;
    cursor->end = sorter->stream_ends[stream];
    return &cursor->cursor;
}

/* The sort needs as much again as the numbers, and the ends of runs take the last fifth. */
static mmb_status allocate(mmb_number_sorter *sorter, mmb_error *err)
{
    sorter->memory = mmb_min(sorter->memory, (uint64_t)UINT32_MAX * sizeof(uint64_t));
    sorter->pages = mmb_pages_new(sorter->memory, MMB_HUGE_PAGES);
    if (!sorter->pages)
        return MMB_FAIL_MEMORY(err);
    sorter->run_capacity = sorter->memory / sizeof(uint64_t) / 10;
    sorter->capacity = 4 * sorter->run_capacity;
    sorter->numbers = sorter->pages + sorter->capacity;
    sorter->firsts = sorter->numbers + sorter->capacity;
    sorter->lasts = sorter->firsts + sorter->run_capacity;
    return MMB_OK;
}

static void free_pages(mmb_number_sorter *sorter)
{
    mmb_pages_free(sorter->pages, sorter->memory);
    sorter->pages = NULL;
}

void mmb_number_sorter_free(mmb_number_sorter *sorter)
{
    free_pages(sorter);
    mmb_spool_free(&sorter->spool);
    free(sorter->stream_ends);
    sorter->stream_ends = NULL;
}

static void sort_memory(mmb_number_sorter *sorter)
{
    mmb_radix_sort(sorter->numbers, sorter->pages, (uint32_t)sorter->count);
    mmb_radix_sort(sorter->firsts, sorter->pages, (uint32_t)sorter->run_count);
    mmb_radix_sort(sorter->lasts, sorter->pages, (uint32_t)sorter->run_count);
}

static mmb_status open_memory(const mmb_number_sorter *sorters, size_t count,
                              mmb_run_cursor **cursor, mmb_error *err)
{
    mmb_run_cursor *inputs[2 * MMB_MAX_THREADS];
    size_t opened = 0;
    for (const mmb_number_sorter *each = sorters; each < sorters + count; each++) {
        if (each->count > 0)
            inputs[opened++] = open_sorted(each->numbers, each->numbers, each->count);
        if (each->run_count > 0)
            inputs[opened++] = open_sorted(each->firsts, each->lasts, each->run_count);
    }
    if (opened == 0)
        inputs[opened++] = open_sorted(NULL, NULL, 0);
    return mmb_combine(inputs, opened, MMB_UNION, cursor, err);
}

static mmb_status spill_block(void *spool, mmb_block block, mmb_error *err)
{
    const uint64_t head[] = {block.base, block.descriptor};
    MMB_TRY(mmb_spool_write(spool, head, sizeof head, err));
    return mmb_spool_write(spool, block.bytes, mmb_block_size(block.descriptor), err);
}

/* Closes the cursor. */
static mmb_status add_stream(mmb_number_sorter *sorter, mmb_run_cursor *cursor, mmb_error *err)
{
    const mmb_status status = mmb_encode_numbers(cursor, spill_block, &sorter->spool, NULL, err);
    mmb_run_cursor_close(cursor);
    MMB_TRY(status);
    uint64_t *ends = realloc(sorter->stream_ends, (sorter->streams + 1) * sizeof *ends);
    if (!ends)
        return MMB_FAIL_MEMORY(err);
    sorter->stream_ends = ends;
    ends[sorter->streams++] = mmb_spool_size(&sorter->spool);
    return MMB_OK;
}

static mmb_status make_room(mmb_number_sorter *sorter, mmb_error *err)
{
    if (!sorter->pages)
        return allocate(sorter, err);
    mmb_run_cursor *cursor;
    sort_memory(sorter);
    MMB_TRY(open_memory(sorter, 1, &cursor, err));
    sorter->count = sorter->run_count = 0;
    return add_stream(sorter, cursor, err);
}

mmb_status mmb_sort_values(mmb_number_sorter *sorter, const int64_t *values, size_t count,
                           uint64_t bias, mmb_error *err)
{
    if (sorter->capacity - sorter->count < count)
        MMB_TRY(make_room(sorter, err));
    for (size_t i = 0; i < count; i++)
        sorter->numbers[sorter->count + i] = (uint64_t)values[i] ^ bias;
    sorter->count += count;
    return MMB_OK;
}

mmb_status mmb_sort_run(mmb_number_sorter *sorter, mmb_run run, mmb_error *err)
{
    if (sorter->run_count == sorter->run_capacity)
        MMB_TRY(make_room(sorter, err));
    sorter->firsts[sorter->run_count] = run.first;
    sorter->lasts[sorter->run_count++] = run.last;
    return MMB_OK;
}

static mmb_status open_streams(const mmb_number_sorter *sorter, size_t first, size_t count,
                               mmb_run_cursor **cursor, mmb_error *err)
{
    mmb_run_cursor **inputs = calloc(count, sizeof(mmb_run_cursor *));
    if (!inputs)
        return MMB_FAIL_MEMORY(err);
    for (size_t i = 0; i < count; i++)
        inputs[i] = open_stream(sorter, first + i);
    const mmb_status status = mmb_combine(inputs, count, MMB_UNION, cursor, err);
    free(inputs);
    return status;
}

struct finishing {
    mmb_number_sorter *sorters;
    mmb_run_cursor *cursors[MMB_MAX_THREADS];
};

static mmb_status sort_one(void *context, size_t index, unsigned worker, mmb_error *err)
{
    (void)worker;
    (void)err;
    sort_memory(&((struct finishing *)context)->sorters[index]);
    return MMB_OK;
}

/* The sorter's memory goes to reading its streams. If they are too many, some are merged first. */
static mmb_status merge_one(void *context, size_t index, unsigned worker, mmb_error *err)
{
    (void)worker;
    struct finishing *finishing = context;
    mmb_number_sorter *sorter = &finishing->sorters[index];
    if (!sorter->pages)
        return open_memory(sorter, 1, &finishing->cursors[index], err);
    MMB_TRY(make_room(sorter, err));
    free_pages(sorter);

    const size_t at_once = sorter->memory / (sizeof(struct stream_cursor) + MMB_COMBINE_MEMORY);
    size_t first = 0;
    for (; sorter->streams - first > at_once; first += at_once) {
        mmb_run_cursor *cursor;
        MMB_TRY(open_streams(sorter, first, at_once, &cursor, err));
        MMB_TRY(add_stream(sorter, cursor, err));
    }
    return open_streams(sorter, first, sorter->streams - first, &finishing->cursors[index], err);
}

mmb_status mmb_finish_numbers(mmb_number_sorter *sorters, unsigned count, mmb_run_cursor **cursor,
                              mmb_error *err)
{
    bool spilled = false;
    for (unsigned i = 0; i < count; i++)
        spilled |= sorters[i].streams > 0;

    struct finishing finishing = {.sorters = sorters};
    const mmb_status status =
        mmb_run_tasks(count, count, spilled ? merge_one : sort_one, NULL, &finishing, err);
    if (status == MMB_OK)
        return spilled ? mmb_combine(finishing.cursors, count, MMB_UNION, cursor, err)
                       : open_memory(sorters, count, cursor, err);
    for (unsigned i = 0; i < count; i++)
        mmb_run_cursor_close(finishing.cursors[i]);
    *cursor = NULL;
    return status;
}
