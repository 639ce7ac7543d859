/* A set of 64-bit numbers as an ascending stream. Bitmaps, tallies and exact sets all offer one, so
 * listing, merging and export are each written once. */
#ifndef MMB_KINDS_RUNS_CURSOR_H
#define MMB_KINDS_RUNS_CURSOR_H

#include "core/error.h"
#include "format/header.h"

#include <stdlib.h>

/* A window is this many numbers, from a multiple of it. */
#define MMB_WINDOW_BITS ((uint64_t)65536)
#define MMB_WINDOW_BYTES ((size_t)8192)
#define MMB_WINDOW_WORDS ((size_t)1024)

static inline uint64_t mmb_window_of(uint64_t number)
{
    return number & ~(MMB_WINDOW_BITS - 1);
}

/* Numbers are in the order of the rule's values. This turns a value's bits into its number, and
 * back again. */
static inline uint64_t mmb_number_bias(mmb_key_rule rule)
{
    return rule == MMB_KEYS_INT ? (uint64_t)1 << 63 : 0;
}

#define MMB_MOST_OFFSETS 256
#define MMB_OFFSET_BOUND ((uint64_t)1 << 24)

/* Enough to overlap the cache misses, and few enough for the first-level cache to keep them. */
#define MMB_LOOKUP_BATCH 64

/* Some runs, some offsets, or one window of bits; or at the end of the stream none of them. */
typedef struct mmb_segment {
    /* Ascending, with gaps between them; but the first may touch the segment before. The reader may
     * change them. */
    mmb_run *runs;
    size_t count;

    /* If not NULL, the members are `base` plus each of `count` of these, and `runs` is only room
     * for as many. They ascend, are below MMB_OFFSET_BOUND, and are padded as by mmb_pad_offsets.
     */
    const uint32_t *offsets;

    /* MMB_WINDOW_BYTES of them, not aligned, and perhaps all zero. No other segment of the stream
     * has a member in this window. */
    const uint8_t *bits;
    uint64_t base;
} mmb_segment;

static inline bool mmb_is_segment(const mmb_segment *segment)
{
    return segment->count > 0 || segment->bits;
}

/* The ends of a run, or of the number that an offset stands for. */

static inline uint64_t mmb_first_at(const mmb_segment *segment, size_t index)
{
    return segment->offsets ? segment->base + segment->offsets[index] : segment->runs[index].first;
}

static inline uint64_t mmb_last_at(const mmb_segment *segment, size_t index)
{
    return segment->offsets ? segment->base + segment->offsets[index] : segment->runs[index].last;
}

/* It is the first member of a larger struct. */
typedef struct mmb_run_cursor mmb_run_cursor;
struct mmb_run_cursor {
    /* Gives the next segment, which is valid until the next call. The caller has no use for numbers
     * below `from`: the cursor may skip them, and what it says of them need not be true. A caller
     * that has no use for offsets goes through mmb_next_segment. */
    mmb_status (*next)(mmb_run_cursor *cursor, uint64_t from, mmb_segment *segment, mmb_error *err);
    void (*close)(mmb_run_cursor *cursor);
    /* Optional: looks up at most MMB_LOOKUP_BATCH numbers, wherever the cursor is. A cursor that
     * has this says nothing untrue. */
    mmb_status (*find)(mmb_run_cursor *cursor, const uint64_t *numbers, size_t count,
                       mmb_answer *answers, mmb_error *err);
};

/* The `close` of a cursor that is one allocation. */
static inline void mmb_run_cursor_free(mmb_run_cursor *cursor)
{
    free(cursor);
}

/* Accepts NULL. */
static inline void mmb_run_cursor_close(mmb_run_cursor *cursor)
{
    if (cursor)
        cursor->close(cursor);
}

#endif
