/* A bitmap as windows of bits, and a tally as runs. */
#include "kinds/dense/dense.h"
#include "kinds/dense/positions.h"

#include <stdlib.h>

#define CHUNK_BITS (MMB_CHUNK_SIZE * 8)

struct cursor {
    mmb_run_cursor cursor;
    mmb_file *file;
    uint64_t bias;
    uint64_t origin; /* The number of position 0. */
    uint64_t next;   /* The first position not yet given. */

    /* A span may start at any value, so a window may start at any bit, and take a word more. */
    uint64_t words[MMB_WINDOW_WORDS + 1];
    mmb_run runs[256];
};

static void skip_to_window(struct cursor *cursor, uint64_t from)
{
    const uint64_t base = mmb_window_of(from);
    cursor->next = mmb_max(cursor->next, base - mmb_min(base, cursor->origin));
}

/* The window that starts at this position, which may lie partly outside the payload. */
static mmb_status load_window(struct cursor *cursor, int64_t position, const uint8_t **bits,
                              mmb_error *err)
{
    mmb_file *file = cursor->file;
    const unsigned shift = (uint64_t)position % 64;
    const int64_t start = (position - shift) / 8;
    if (shift == 0 && start >= 0 && (uint64_t)start % MMB_WINDOW_BYTES == 0 &&
        (uint64_t)start + MMB_WINDOW_BYTES <= file->header.payload_size &&
        mmb_is_readable(file, (uint64_t)start / MMB_CHUNK_SIZE)) {
        *bits = file->payload + start;
        return MMB_OK;
    }

    uint64_t *words = memset(cursor->words, 0, sizeof cursor->words);
    const uint64_t end =
        mmb_min((uint64_t)(start + (int64_t)sizeof cursor->words), file->header.payload_size);
    for (uint64_t at = start < 0 ? 0 : (uint64_t)start, size; at < end; at += size) {
        bool has_bytes;
        uint64_t stretch_end;
        MMB_TRY(mmb_touch_stretch(file, at, &has_bytes, &stretch_end, err));
        size = mmb_min(end, stretch_end) - at;
        if (has_bytes)
            memcpy((uint8_t *)words + ((int64_t)at - start), file->payload + at, size);
    }
    for (size_t i = 0; shift > 0 && i < MMB_WINDOW_WORDS; i++)
        words[i] = words[i] >> shift | words[i + 1] << (64 - shift);
    *bits = (const uint8_t *)words;
    return MMB_OK;
}

static mmb_status next_window(mmb_run_cursor *base, uint64_t from, mmb_segment *segment,
                              mmb_error *err)
{
    struct cursor *cursor = (struct cursor *)base;
    mmb_file_state state;
    MMB_TRY(mmb_file_read_state(cursor->file, &state, err));
    const uint64_t end = mmb_min(state.chunks * CHUNK_BITS, cursor->file->header.positions);
    *segment = (mmb_segment){0};

    for (skip_to_window(cursor, from); cursor->next < end;) {
        bool has_bytes;
        uint64_t stretch_end;
        MMB_TRY(mmb_touch_stretch(cursor->file, cursor->next / 8, &has_bytes, &stretch_end, err));
        if (!has_bytes) {
            cursor->next = stretch_end * 8;
            continue;
        }
        segment->base = mmb_window_of(cursor->origin + cursor->next);
        const uint64_t position = segment->base - cursor->origin;
        cursor->next = position + MMB_WINDOW_BITS;
        return load_window(cursor, (int64_t)position, &segment->bits, err);
    }
    return MMB_OK;
}

static mmb_status next_runs(mmb_run_cursor *base, uint64_t from, mmb_segment *segment,
                            mmb_error *err)
{
    struct cursor *cursor = (struct cursor *)base;
    const mmb_header *header = &cursor->file->header;
    *segment = (mmb_segment){.runs = cursor->runs};
    skip_to_window(cursor, from);
    if (cursor->next >= header->positions)
        return MMB_OK;

    mmb_range ranges[MMB_LENGTH(cursor->runs)];
    mmb_range remaining = {mmb_value_at(header, cursor->next), INT64_MAX};
    MMB_TRY(mmb_dense_list.list_ranges(cursor->file, &remaining, ranges, MMB_LENGTH(ranges),
                                       &segment->count, err));
    for (size_t i = 0; i < segment->count; i++)
        cursor->runs[i] = (mmb_run){(uint64_t)ranges[i].low ^ cursor->bias,
                                    (uint64_t)ranges[i].high ^ cursor->bias};
    cursor->next =
        remaining.low > remaining.high ? UINT64_MAX : mmb_position_of(header, remaining.low);
    return MMB_OK;
}

mmb_status mmb_dense_open_cursor(mmb_file *file, mmb_run_cursor **out, mmb_error *err)
{
    const mmb_header *header = &file->header;
    struct cursor *cursor = malloc(sizeof *cursor);
    *out = (mmb_run_cursor *)cursor;
    if (!cursor)
        return MMB_FAIL_MEMORY(err);
    cursor->cursor = (mmb_run_cursor){mmb_is_bitmap(header) ? next_window : next_runs,
                                      mmb_run_cursor_free, NULL};
    cursor->file = file;
    cursor->bias = mmb_number_bias(header->hasher.rule);
    cursor->origin = (uint64_t)mmb_value_at(header, 0) ^ cursor->bias;
    cursor->next = 0;
    return MMB_OK;
}
