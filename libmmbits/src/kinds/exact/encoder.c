#include "kinds/exact/encoder.h"

#include "kinds/runs/offsets.h"
#include "kinds/runs/window.h"

#include <stdlib.h>

enum {
    /* Bits cost more than offsets would down to about twice this density, but merge far faster. */
    ENTRIES_PER_WORD = 4,
    FEWEST_ENTRIES_AS_BITS = 256,

    /* A group gets a block of its own where that saves more than the new index entries cost. */
    CLUSTER_GAP_DIVISOR = 16,
    CLUSTER_SAVING_BITS = 192,
    FEWEST_LONE_VALUES = 32,

    /* The runs that can wait at once: those of a window, and some blocks. */
    BACKLOG = 8 * MMB_BLOCK_RUNS,
    MOST_WAITING = MMB_WINDOW_BITS / 2 + 2 * BACKLOG,
};

struct encoder {
    mmb_block_visitor *visit;
    void *context;

    /* Maximal runs that are in no block yet. Those from `window_start` on reach the window of the
     * last, which may still turn out to be bits. */
    size_t count;
    size_t window_start;
    uint8_t bytes[MMB_WINDOW_BYTES];
    uint8_t window[MMB_WINDOW_BYTES];
    mmb_run window_runs[256];
    mmb_run runs[MOST_WAITING];
};

static unsigned spacing_bits(const mmb_run *runs, size_t count)
{
    return mmb_bit_length((runs[count - 1].last - runs->first) / count);
}

/* These two return how many runs to keep for the first group that deserves a block, or `count`. */

static size_t cut_at_cluster(const mmb_run *runs, size_t count, mmb_form form)
{
    const uint64_t widest_gap = (runs[count - 1].last - runs->first) / count / CLUSTER_GAP_DIVISOR;
    const unsigned bits = spacing_bits(runs, count);
    const size_t needed = form == MMB_FORM_RANGES ? CLUSTER_SAVING_BITS / 2 : CLUSTER_SAVING_BITS;
    if (widest_gap < 2)
        return count;

    for (size_t end = 1, size = 1; end <= count; end++) {
        const bool goes_on = end < count && runs[end].first - runs[end - 1].last <= widest_gap;
        if (MMB_UNLIKELY((size * bits >= needed) & !goes_on)) {
            const size_t start = end - size;
            if (size * (bits - mmb_min(bits, spacing_bits(runs + start, size))) >= needed)
                return start > 0 ? start : size;
        }
        size = mmb_choose(goes_on, size + 1, 1);
    }
    return count;
}

static size_t cut_at_lone_values(const mmb_run *runs, size_t count)
{
    for (size_t end = 0, size = 0; end <= count; end++) {
        const bool goes_on = end < count && runs[end].first == runs[end].last;
        if (MMB_UNLIKELY((size >= FEWEST_LONE_VALUES) & !goes_on))
            return end > size ? end - size : size;
        size = mmb_choose(goes_on, size + 1, 0);
    }
    return count;
}

static size_t choose_block(const mmb_run *runs, size_t count)
{
    for (;;) {
        const mmb_form form = mmb_form_of_runs(runs, count);
        size_t kept = cut_at_cluster(runs, count, form);
        if (kept == count && form == MMB_FORM_RANGES)
            kept = cut_at_lone_values(runs, count);
        if (kept == count)
            return count;
        count = kept;
    }
}

/* Makes blocks of the runs before `end`, while at least `fewest` of those are left. */
static mmb_status emit_runs(struct encoder *encoder, size_t end, size_t fewest, mmb_error *err)
{
    size_t at = 0;
    for (size_t count; end - at >= fewest; at += count) {
        count = choose_block(encoder->runs + at, mmb_min(end - at, MMB_BLOCK_RUNS));
        MMB_TRY(encoder->visit(encoder->context,
                               mmb_pack_runs(encoder->runs + at, count, encoder->bytes), err));
    }
    encoder->count -= at;
    encoder->window_start -= mmb_min(encoder->window_start, at);
    memmove(encoder->runs, encoder->runs + at, encoder->count * sizeof(mmb_run));
    return MMB_OK;
}

static bool suits_bits(uint64_t members, uint64_t runs, size_t words)
{
    const uint64_t entries = mmb_min(members, 2 * runs);
    return entries >= FEWEST_ENTRIES_AS_BITS && entries > ENTRIES_PER_WORD * words;
}

/* For when no more members can come in the window at `base`, which the runs from `window_start` on
 * all reach. If it becomes bits, only what the last run has beyond it is left waiting. */
static mmb_status close_window(struct encoder *encoder, uint64_t base, mmb_error *err)
{
    mmb_run *runs = encoder->runs + encoder->window_start;
    const size_t count = encoder->count - encoder->window_start;
    const uint64_t limit = base + MMB_WINDOW_BITS - 1;
    uint64_t members = 0;
    for (size_t i = 0; i < count; i++)
        members += mmb_min(runs[i].last, limit) - mmb_max(runs[i].first, base) + 1;
    const uint64_t last = runs[count - 1].last;
    const size_t first_word = (mmb_max(runs->first, base) - base) / 64;
    const size_t end_word = (mmb_min(last, limit) - base) / 64 + 1;
    if (!suits_bits(members, count, end_word - first_word))
        return MMB_OK;

    mmb_paint_runs(memset(encoder->window, 0, MMB_WINDOW_BYTES), base, runs, count);
    runs->last = base - 1;
    encoder->count = encoder->window_start + (runs->first < base);
    MMB_TRY(emit_runs(encoder, encoder->count, 1, err));
    if (last > limit)
        encoder->runs[encoder->count++] = (mmb_run){limit + 1, last};
    return encoder->visit(encoder->context,
                          mmb_block_of_words(encoder->window, base, first_word, end_word), err);
}

MMB_INLINE bool could_be_bits(const struct encoder *encoder)
{
    return encoder->count - encoder->window_start >= FEWEST_ENTRIES_AS_BITS / 2;
}

static mmb_status leave_window(struct encoder *encoder, mmb_error *err)
{
    if (could_be_bits(encoder))
        MMB_TRY(close_window(encoder, mmb_window_of(encoder->runs[encoder->count - 1].last), err));
    encoder->window_start = encoder->count;
    return MMB_OK;
}

/* Any run, even one that touches the last. */
static mmb_status add_run(struct encoder *encoder, mmb_run run, mmb_error *err)
{
    const bool any = encoder->count > 0;
    const uint64_t last = any ? encoder->runs[encoder->count - 1].last : 0;
    if (any && mmb_window_of(run.first) != mmb_window_of(last))
        MMB_TRY(leave_window(encoder, err));
    if (encoder->count > 0 && run.first - 1 == last) {
        encoder->runs[encoder->count - 1].last = run.last;
        encoder->window_start = mmb_min(encoder->window_start, encoder->count - 1);
    } else {
        encoder->runs[encoder->count++] = run;
    }

    if (mmb_window_of(run.first) != mmb_window_of(run.last)) {
        if (could_be_bits(encoder))
            MMB_TRY(close_window(encoder, mmb_window_of(run.first), err));
        encoder->window_start = encoder->count - 1;
    }
    if (encoder->window_start >= BACKLOG)
        return emit_runs(encoder, encoder->window_start, MMB_BLOCK_RUNS, err);
    return MMB_OK;
}

static mmb_status add_runs(struct encoder *encoder, const mmb_run *runs, size_t count,
                           mmb_error *err)
{
    for (size_t i = 0; i < count;) {
        MMB_TRY(add_run(encoder, runs[i], err));

        /* The same, with no branch to mispredict, for runs that need nothing done. */
        size_t waiting = encoder->count;
        size_t window_start = encoder->window_start;
        for (i++; i < count && window_start < BACKLOG; i++) {
            const bool enters = (runs[i].first ^ runs[i - 1].last) >= MMB_WINDOW_BITS;
            const bool crosses = (runs[i].first ^ runs[i].last) >= MMB_WINDOW_BITS;
            if ((enters | crosses) & (waiting + 1 - window_start >= FEWEST_ENTRIES_AS_BITS / 2))
                break;
            window_start = mmb_choose(enters | crosses, waiting, window_start);
            encoder->runs[waiting++] = runs[i];
        }
        encoder->count = waiting;
        encoder->window_start = window_start;
    }
    return MMB_OK;
}

static mmb_status add_window(struct encoder *encoder, const uint8_t *bits, uint64_t base,
                             mmb_error *err)
{
    size_t first = 0;
    size_t end = MMB_WINDOW_WORDS;
    while (first < end && mmb_load64(bits + 8 * first) == 0)
        first++;
    while (first < end && mmb_load64(bits + 8 * (end - 1)) == 0)
        end--;
    if (first == end)
        return MMB_OK;

    if (suits_bits(mmb_window_members(bits), mmb_window_runs(bits), end - first)) {
        MMB_TRY(leave_window(encoder, err));
        MMB_TRY(emit_runs(encoder, encoder->count, 1, err));
        return encoder->visit(encoder->context, mmb_block_of_words(bits, base, first, end), err);
    }
    for (uint32_t at = (uint32_t)(64 * first); at < 64 * end;) {
        const size_t count = mmb_runs_of_window(bits, base, &at, encoder->window_runs,
                                                MMB_LENGTH(encoder->window_runs));
        MMB_TRY(add_runs(encoder, encoder->window_runs, count, err));
    }
    return MMB_OK;
}

static mmb_status encode(struct encoder *encoder, mmb_run_cursor *cursor,
                         mmb_running_totals *running, mmb_error *err)
{
    for (;;) {
        mmb_segment segment;
        MMB_TRY(mmb_next_segment(cursor, 0, &segment, err));
        if (!mmb_is_segment(&segment))
            break;
        if (running)
            mmb_total_segment(running, &segment);
        MMB_TRY(segment.bits ? add_window(encoder, segment.bits, segment.base, err)
                             : add_runs(encoder, segment.runs, segment.count, err));
    }
    MMB_TRY(leave_window(encoder, err));
    return emit_runs(encoder, encoder->count, 1, err);
}

mmb_status mmb_encode_numbers(mmb_run_cursor *cursor, mmb_block_visitor *visit, void *context,
                              mmb_running_totals *running, mmb_error *err)
{
    struct encoder *encoder = malloc(sizeof *encoder);
    if (!encoder)
        return MMB_FAIL_MEMORY(err);
    encoder->visit = visit;
    encoder->context = context;
    encoder->count = encoder->window_start = 0;
    const mmb_status status = encode(encoder, cursor, running, err);
    free(encoder);
    return status;
}
