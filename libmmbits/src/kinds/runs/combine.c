/* Many inputs make a balanced tree of pairs. A pair goes forward in steps: by a window, word for
 * word, where either side has bits, and otherwise by as many runs or offsets as both sides have in
 * hand. Numbers that are much further apart than the other side's are looked up in that. */
#include "kinds/runs/combine.h"

#include "kinds/runs/arrays.h"
#include "kinds/runs/offsets.h"
#include "kinds/runs/window.h"
#include "simd/kernels.h"

#include <stdlib.h>

/* A lookup costs about as much as unpacking and passing over this many numbers. */
#define NUMBERS_PER_LOOKUP 16

struct side {
    mmb_run_cursor *cursor;
    mmb_segment segment; /* What is left of it. */
    bool ended;
};

struct pair {
    mmb_run_cursor cursor;
    mmb_set_operation operation;
    struct side sides[2];

    union {
        _Alignas(64) uint8_t windows[2][MMB_WINDOW_BYTES];
        struct {
            mmb_run_room room;
            mmb_run runs_of_offsets[2][MMB_MOST_OFFSETS];
            uint32_t offsets[MMB_MOST_OFFSETS + MMB_OFFSET_PADDING];
        };
    };
};

/* The runs or offsets in hand that start no later than `limit`. The last may reach past it. */
static size_t count_up_to(const mmb_segment *segment, uint64_t limit)
{
    if (segment->count == 0 || mmb_first_at(segment, segment->count - 1) <= limit)
        return segment->count;
    if (segment->offsets)
        return mmb_offsets_up_to(segment, limit);
    size_t count = 0;
    for (size_t left = segment->count; left > 0; left /= 2)
        count += mmb_choose(segment->runs[count + left / 2].first <= limit, left - left / 2, 0);
    return count;
}

/* Takes `count` runs or offsets from the segment, but leaves it what the last has past `limit`. */
static void consume(mmb_segment *segment, size_t count, uint64_t last, uint64_t limit)
{
    if (count == 0)
        return;
    if (last > limit)
        segment->runs[--count] = (mmb_run){limit + 1, last};
    if (segment->offsets)
        segment->offsets += count;
    else
        segment->runs += count;
    segment->count -= count;
}

/* How far a step can go with what the sides have in hand, and short of any bits. */
static uint64_t limit_of_step(const struct pair *pair, size_t most_each)
{
    uint64_t limit = UINT64_MAX;
    for (unsigned i = 0; i < 2; i++) {
        const mmb_segment *segment = &pair->sides[i].segment;
        if (segment->bits)
            limit = mmb_min(limit, segment->base - 1);
        else if (segment->count > 0)
            limit = mmb_min(limit, mmb_last_at(segment, mmb_min(segment->count, most_each) - 1));
    }
    return limit;
}

static void step_by_runs(struct pair *pair, mmb_segment *out)
{
    const uint64_t limit = limit_of_step(pair, MMB_OPERAND_RUNS);
    mmb_run_array taken[2];
    size_t counts[2];
    uint64_t lasts[2] = {0};
    for (unsigned i = 0; i < 2; i++) {
        mmb_segment *segment = &pair->sides[i].segment;
        counts[i] = count_up_to(segment, limit);
        taken[i] = (mmb_run_array){segment->runs, counts[i]};
        if (segment->offsets) {
            mmb_run *runs = pair->runs_of_offsets[i];
            taken[i] = (mmb_run_array){runs, mmb_runs_of_offsets(segment, counts[i], runs)};
        } else if (counts[i] > 0) {
            lasts[i] = segment->runs[counts[i] - 1].last;
            segment->runs[counts[i] - 1].last = mmb_min(lasts[i], limit);
        }
    }
    *out =
        (mmb_segment){.runs = pair->room.result,
                      .count = mmb_combine_runs(pair->operation, taken[0], taken[1], &pair->room)};
    for (unsigned i = 0; i < 2; i++)
        consume(&pair->sides[i].segment, counts[i], lasts[i], limit);
}

/* An intersection or a difference is some of the first side's offsets. Any other result has room
 * for half a segment from each side. */
static void step_by_offsets(struct pair *pair, mmb_segment *out)
{
    mmb_segment *a = &pair->sides[0].segment;
    mmb_segment *b = &pair->sides[1].segment;
    const mmb_set_operation operation = pair->operation;
    const bool sifts = !mmb_keeps_alone(operation, 1);
    const uint64_t limit = limit_of_step(pair, sifts ? MMB_MOST_OFFSETS : MMB_MOST_OFFSETS / 2);
    const size_t counts[2] = {count_up_to(a, limit), count_up_to(b, limit)};
    *out = (mmb_segment){.runs = pair->room.result, .offsets = pair->offsets, .base = a->base};
    if (sifts) {
        out->count =
            mmb_sift_offsets(a, counts[0], b, operation == MMB_INTERSECTION, pair->offsets);
    } else {
        out->base = mmb_min(mmb_first_at(a, 0), mmb_first_at(b, 0));
        out->count = mmb_unite_offsets(a, counts[0], b, counts[1], operation == MMB_UNION,
                                       out->base, pair->offsets);
    }
    consume(a, counts[0], limit, limit);
    consume(b, counts[1], limit, limit);
}

/* How many of the numbers that `few` has in hand to look up. They stop at a run of more than one,
 * and where they come so close that a segment like the other side's would span too many. */
MMB_INLINE size_t count_lookups(const struct side *few, const struct side *many)
{
    const mmb_segment *wanted = &few->segment;
    const mmb_segment *among = &many->segment;
    const size_t most_in_span = among->count / NUMBERS_PER_LOOKUP;
    if (!many->cursor->find || most_in_span == 0 || wanted->count <= most_in_span)
        return 0;
    const uint64_t span = mmb_last_at(among, among->count - 1) - mmb_first_at(among, 0);
    if (mmb_first_at(wanted, most_in_span) - mmb_first_at(wanted, 0) <= span)
        return 0;

    size_t count = 0;
    for (; count < mmb_min(wanted->count, MMB_LOOKUP_BATCH); count++) {
        const uint64_t number = mmb_first_at(wanted, count);
        if (number != mmb_last_at(wanted, count) ||
            (count > most_in_span && number - mmb_first_at(wanted, count - most_in_span) <= span))
            break;
    }

    /* A window that the other side has not reached may be bits there. The result would then give
     * the rest of it as bits, so such a window is looked up whole or not at all. */
    const uint64_t unfinished =
        mmb_window_of(mmb_first_at(wanted, mmb_min(count, wanted->count - 1)));
    if (unfinished > mmb_last_at(among, among->count - 1))
        while (count > 0 && mmb_first_at(wanted, count - 1) >= unfinished)
            count--;
    return count;
}

/* For an intersection or a difference, whose result is some of the numbers of `few`. */
static mmb_status step_by_lookups(struct pair *pair, struct side *few, size_t count,
                                  const struct side *many, mmb_segment *out, mmb_error *err)
{
    mmb_segment *wanted = &few->segment;
    uint64_t numbers[MMB_LOOKUP_BATCH];
    mmb_answer answers[MMB_LOOKUP_BATCH];
    for (size_t i = 0; i < count; i++)
        numbers[i] = mmb_first_at(wanted, i);
    MMB_TRY(many->cursor->find(many->cursor, numbers, count, answers, err));

    /* What `few` says of numbers before the other side's start need not be true. */
    const uint64_t start = mmb_first_at(&many->segment, 0);
    *out = (mmb_segment){.runs = pair->room.result,
                         .offsets = wanted->offsets ? pair->offsets : NULL,
                         .base = wanted->base};
    for (size_t i = 0; i < count; i++) {
        if (wanted->offsets)
            pair->offsets[out->count] = wanted->offsets[i];
        else
            out->runs[out->count] = wanted->runs[i];
        const bool is_common = (answers[i] == MMB_YES) & (numbers[i] >= start);
        out->count += is_common == (pair->operation == MMB_INTERSECTION);
    }
    if (out->offsets && out->count > 0)
        mmb_pad_offsets(pair->offsets, out->count);
    consume(wanted, count, 0, 0);
    return MMB_OK;
}

static uint64_t start_of(const struct side *side)
{
    if (side->ended)
        return UINT64_MAX;
    return side->segment.bits ? side->segment.base : mmb_first_at(&side->segment, 0);
}

/* Leaves the side with a segment that reaches `from`, or ended. */
static mmb_status refill(struct side *side, uint64_t from, mmb_error *err)
{
    mmb_segment *segment = &side->segment;
    while (!side->ended) {
        if (segment->bits ? segment->base >= mmb_window_of(from)
                          : segment->count > 0 && mmb_last_at(segment, segment->count - 1) >= from)
            break;
        MMB_TRY(side->cursor->next(side->cursor, from, segment, err));
        side->ended = !mmb_is_segment(segment);
    }
    return MMB_OK;
}

/* Takes all that the side has in a window, before which it has nothing. *bits is NULL if that is
 * nothing. */
static mmb_status take_window(struct side *side, uint64_t base, uint8_t *window,
                              const uint8_t **bits, mmb_error *err)
{
    const uint64_t limit = base + MMB_WINDOW_BITS - 1;
    mmb_segment *segment = &side->segment;
    *bits = NULL;
    if (segment->bits && segment->base == base) {
        *bits = segment->bits;
        segment->bits = NULL;
        return MMB_OK;
    }
    for (size_t count; (count = count_up_to(segment, limit)) > 0;) {
        if (!*bits)
            *bits = memset(window, 0, MMB_WINDOW_BYTES);
        if (segment->offsets)
            mmb_paint_offsets(window, segment, count);
        else
            mmb_paint_runs(window, base, segment->runs, count);
        consume(segment, count, mmb_last_at(segment, count - 1), limit);
        MMB_TRY(refill(side, base, err));
    }
    return MMB_OK;
}

static mmb_status step_by_window(struct pair *pair, uint64_t base, mmb_segment *out, mmb_error *err)
{
    const uint8_t *bits[2];
    for (unsigned i = 0; i < 2; i++)
        MMB_TRY(take_window(&pair->sides[i], base, pair->windows[i], &bits[i], err));

    *out = (mmb_segment){.base = base};
    if (bits[0] && bits[1]) {
        mmb_best_kernels()->combine(pair->windows[0], bits[0], bits[1], MMB_WINDOW_BYTES,
                                    pair->operation, 1);
        out->bits = pair->windows[0];
    } else if (mmb_keeps_alone(pair->operation, !bits[0])) {
        out->bits = bits[!bits[0]];
    }
    return MMB_OK;
}

static mmb_status next(mmb_run_cursor *cursor, uint64_t from, mmb_segment *out, mmb_error *err)
{
    struct pair *pair = (struct pair *)cursor;
    struct side *a = &pair->sides[0];
    struct side *b = &pair->sides[1];
    const bool needs_a = !mmb_keeps_alone(pair->operation, 1);
    const bool needs_b = !mmb_keeps_alone(pair->operation, 0);

    do {
        *out = (mmb_segment){0};
        /* A side skips what comes before the start of one that the result needs. */
        if (needs_b && mmb_is_segment(&b->segment))
            from = mmb_max(from, start_of(b));
        MMB_TRY(refill(a, from, err));
        if (a->ended && needs_a)
            break;
        MMB_TRY(refill(b, needs_a ? mmb_max(from, start_of(a)) : from, err));
        if (b->ended && (needs_b || a->ended))
            break;

        const uint64_t start = mmb_min(start_of(a), start_of(b));
        const size_t from_a = needs_a ? count_lookups(a, b) : 0;
        const size_t from_b = needs_b ? count_lookups(b, a) : 0;
        if ((a->segment.bits && a->segment.base == start) ||
            (b->segment.bits && b->segment.base == start))
            MMB_TRY(step_by_window(pair, start, out, err));
        else if (from_a > 0)
            MMB_TRY(step_by_lookups(pair, a, from_a, b, out, err));
        else if (from_b > 0)
            MMB_TRY(step_by_lookups(pair, b, from_b, a, out, err));
        else if (a->segment.offsets && b->segment.offsets)
            step_by_offsets(pair, out);
        else
            step_by_runs(pair, out);
    } while (!mmb_is_segment(out));
    return MMB_OK;
}

static void close_pair(mmb_run_cursor *cursor)
{
    struct pair *pair = (struct pair *)cursor;
    mmb_run_cursor_close(pair->sides[0].cursor);
    mmb_run_cursor_close(pair->sides[1].cursor);
    free(pair);
}

/* NULL if memory ran out, here or earlier. */
static mmb_run_cursor *join(mmb_run_cursor **inputs, size_t count, mmb_set_operation operation)
{
    if (count == 1)
        return inputs[0];
    const bool subtracts = operation == MMB_DIFFERENCE;
    const size_t half = subtracts ? 1 : count / 2;
    mmb_run_cursor *a = join(inputs, half, operation);
    mmb_run_cursor *b = join(inputs + half, count - half, subtracts ? MMB_UNION : operation);
    struct pair *pair = a && b ? aligned_alloc(_Alignof(struct pair), sizeof *pair) : NULL;
    if (!pair) {
        mmb_run_cursor_close(a);
        mmb_run_cursor_close(b);
        return NULL;
    }
    pair->cursor = (mmb_run_cursor){next, close_pair, NULL};
    pair->operation = operation;
    pair->sides[0] = (struct side){.cursor = a};
    pair->sides[1] = (struct side){.cursor = b};
    return &pair->cursor;
}

mmb_status mmb_combine(mmb_run_cursor **inputs, size_t count, mmb_set_operation operation,
                       mmb_run_cursor **result, mmb_error *err)
{
    *result = join(inputs, count, operation);
    return *result ? MMB_OK : MMB_FAIL_MEMORY(err);
}
