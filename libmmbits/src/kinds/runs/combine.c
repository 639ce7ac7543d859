/* Many inputs make a balanced tree of pairs. A pair goes forward in steps: by a window, word for
 * word, where either side has bits, and otherwise by as many runs as both sides have in hand. */
#include "kinds/runs/combine.h"

#include "kinds/runs/window.h"
#include "simd/kernels.h"

#include <stdlib.h>

/* The most runs that a step takes from each side. */
#define STEP 256
#define SEARCHES 4

struct runs {
    const mmb_run *each;
    size_t count;
};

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
        mmb_run runs[3][2 * STEP + 2];
    };
};

/* For each of SEARCHES runs: the first of `among` that does not end before it, or else the last. */
MMB_INLINE void find_places(struct runs among, const mmb_run *const *wanted, const mmb_run **places)
{
    for (size_t i = 0; i < SEARCHES; i++)
        places[i] = among.each;
    for (size_t left = among.count, half; (half = left / 2) > 0; left -= half)
        for (size_t i = 0; i < SEARCHES; i++)
            places[i] += half * (places[i][half - 1].last < wanted[i]->first);
}

/* Each step of a plain merge waits for the one before. Binary searches for the runs of the shorter
 * side take more steps, but go side by side, and pass over most of a side that is much longer. */
static struct runs intersect(struct runs a, struct runs b, mmb_run *out)
{
    const struct runs few = a.count <= b.count ? a : b;
    const struct runs many = a.count <= b.count ? b : a;
    const mmb_run *end = many.each + many.count;
    size_t count = 0;
    for (size_t done = 0; done < few.count; done += SEARCHES) {
        const mmb_run *wanted[SEARCHES];
        const mmb_run *places[SEARCHES];
        for (size_t i = 0; i < SEARCHES; i++)
            wanted[i] = &few.each[mmb_min(done + i, few.count - 1)];
        find_places(many, wanted, places);

        for (size_t i = 0; i < mmb_min(SEARCHES, few.count - done); i++) {
            const mmb_run run = *wanted[i];
            for (const mmb_run *other = places[i]; other < end && other->first <= run.last;
                 other++) {
                if (other->last >= run.first)
                    out[count++] =
                        (mmb_run){mmb_max(run.first, other->first), mmb_min(run.last, other->last)};
            }
        }
    }
    return (struct runs){out, count};
}

/* *open is the run that may yet grow, which is stored at `out`. */
MMB_INLINE mmb_run *append(mmb_run *out, mmb_run *open, mmb_run run)
{
    if (MMB_UNLIKELY(run.first <= open->last || run.first - 1 == open->last)) {
        open->last = mmb_max(open->last, run.last);
        return out;
    }
    *out = *open;
    *open = run;
    return out + 1;
}

/* Neither is empty. Which side goes on is a toss of a coin, so there is no branch for it. */
static struct runs unite(struct runs a, struct runs b, mmb_run *out)
{
    mmb_run *end = out;
    mmb_run open = a.each->first <= b.each->first ? *a.each : *b.each;
    size_t i = 0;
    size_t j = 0;
    while (i < a.count && j < b.count) {
        const bool from_a = a.each[i].first <= b.each[j].first;
        end = append(end, &open,
                     (mmb_run){mmb_min(a.each[i].first, b.each[j].first),
                               mmb_choose(from_a, a.each[i].last, b.each[j].last)});
        i += from_a;
        j += !from_a;
    }
    for (; i < a.count; i++)
        end = append(end, &open, a.each[i]);
    for (; j < b.count; j++)
        end = append(end, &open, b.each[j]);
    *end++ = open;
    return (struct runs){out, (size_t)(end - out)};
}

/* `out` may be the runs themselves, if it has room for one more. */
static struct runs complement(struct runs runs, mmb_run *out)
{
    size_t count = 0;
    uint64_t first = 0;
    for (size_t i = 0; i < runs.count; i++) {
        const mmb_run run = runs.each[i];
        out[count] = (mmb_run){first, run.first - 1};
        count += run.first > 0;
        first = run.last + 1;
    }
    out[count] = (mmb_run){first, UINT64_MAX};
    return (struct runs){out, count + (first > 0 || runs.count == 0)};
}

static bool keeps_alone(mmb_set_operation operation, unsigned side)
{
    return operation != MMB_INTERSECTION && (operation != MMB_DIFFERENCE || side == 0);
}

/* Stores the result in pair->runs[0], and returns its length. */
static size_t combine_runs(struct pair *pair, struct runs a, struct runs b)
{
    mmb_run *out = pair->runs[0];
    if (a.count == 0 || b.count == 0) {
        const struct runs alone = a.count > 0 ? a : b;
        if (alone.count == 0 || !keeps_alone(pair->operation, a.count == 0))
            return 0;
        memcpy(out, alone.each, alone.count * sizeof *out);
        return alone.count;
    }

    switch (pair->operation) {
    case MMB_UNION:
        return unite(a, b, out).count;
    case MMB_INTERSECTION:
        return intersect(a, b, out).count;
    case MMB_DIFFERENCE:
        return intersect(a, complement(b, pair->runs[1]), out).count;
    default:
        return intersect(unite(a, b, pair->runs[1]),
                         complement(intersect(a, b, pair->runs[2]), pair->runs[2]), out)
            .count;
    }
}

/* The runs in hand that start no later than `limit`. The last may reach past it. */
static size_t runs_up_to(const mmb_segment *segment, uint64_t limit)
{
    size_t count = 0;
    for (size_t left = segment->count; left > 0; left /= 2)
        count += mmb_choose(segment->runs[count + left / 2].first <= limit, left - left / 2, 0);
    return count;
}

/* Takes `count` runs from the segment, but leaves it what the last has past `limit`. */
static void consume(mmb_segment *segment, size_t count, uint64_t last, uint64_t limit)
{
    if (count == 0)
        return;
    if (last > limit)
        segment->runs[--count] = (mmb_run){limit + 1, last};
    segment->runs += count;
    segment->count -= count;
}

static void step_by_runs(struct pair *pair, mmb_segment *out)
{
    uint64_t limit = UINT64_MAX;
    for (unsigned i = 0; i < 2; i++) {
        const mmb_segment *segment = &pair->sides[i].segment;
        if (segment->bits)
            limit = mmb_min(limit, segment->base - 1);
        else if (segment->count > 0)
            limit = mmb_min(limit, segment->runs[mmb_min(segment->count, STEP) - 1].last);
    }

    struct runs taken[2];
    uint64_t lasts[2] = {0};
    for (unsigned i = 0; i < 2; i++) {
        mmb_segment *segment = &pair->sides[i].segment;
        taken[i] = (struct runs){segment->runs, runs_up_to(segment, limit)};
        if (taken[i].count > 0) {
            lasts[i] = segment->runs[taken[i].count - 1].last;
            segment->runs[taken[i].count - 1].last = mmb_min(lasts[i], limit);
        }
    }
    *out = (mmb_segment){.runs = pair->runs[0], .count = combine_runs(pair, taken[0], taken[1])};
    for (unsigned i = 0; i < 2; i++)
        consume(&pair->sides[i].segment, taken[i].count, lasts[i], limit);
}

static uint64_t start_of(const struct side *side)
{
    if (side->ended)
        return UINT64_MAX;
    return side->segment.bits ? side->segment.base : side->segment.runs->first;
}

/* Leaves the side with a segment that reaches `from`, or ended. */
static mmb_status refill(struct side *side, uint64_t from, mmb_error *err)
{
    mmb_segment *segment = &side->segment;
    while (!side->ended) {
        if (segment->bits ? segment->base >= mmb_window_of(from)
                          : segment->count > 0 && segment->runs[segment->count - 1].last >= from)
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
    for (size_t count; (count = runs_up_to(segment, limit)) > 0;) {
        if (!*bits)
            *bits = memset(window, 0, MMB_WINDOW_BYTES);
        mmb_paint_runs(window, base, segment->runs, count);
        consume(segment, count, segment->runs[count - 1].last, limit);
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
        if (bits[0] != pair->windows[0])
            memcpy(pair->windows[0], bits[0], MMB_WINDOW_BYTES);
        mmb_best_kernels()->combine(pair->windows[0], bits[1], MMB_WINDOW_BYTES, pair->operation,
                                    1);
        out->bits = pair->windows[0];
    } else if (keeps_alone(pair->operation, !bits[0])) {
        out->bits = bits[!bits[0]];
    }
    return MMB_OK;
}

static mmb_status next(mmb_run_cursor *cursor, uint64_t from, mmb_segment *out, mmb_error *err)
{
    struct pair *pair = (struct pair *)cursor;
    struct side *a = &pair->sides[0];
    struct side *b = &pair->sides[1];
    const bool needs_a = !keeps_alone(pair->operation, 1);
    const bool needs_b = !keeps_alone(pair->operation, 0);

    for (*out = (mmb_segment){0}; !mmb_is_segment(out);) {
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
        if ((a->segment.bits && a->segment.base == start) ||
            (b->segment.bits && b->segment.base == start))
            MMB_TRY(step_by_window(pair, start, out, err));
        else
            step_by_runs(pair, out);
    }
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
    pair->cursor = (mmb_run_cursor){next, close_pair};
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
