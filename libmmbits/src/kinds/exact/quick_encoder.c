/* Bits stay bits, offsets stay offsets and runs stay runs, wherever they can. The one rule that
 * stands in the way is that a block may end within a run only where a window does. */
#include "kinds/exact/quick_encoder.h"

#include "kinds/runs/offsets.h"
#include "kinds/runs/window.h"

enum {
    /* So a window that stays bits takes at most 32 bytes a member. */
    FEWEST_MEMBERS_AS_BITS = 256,
    /* With fewer runs waiting, offsets join them, so that a mix does not make tiny blocks. */
    FEWEST_RUNS_ALONE = MMB_BLOCK_RUNS / 4,
};

struct encoder {
    mmb_block_visitor *visit;
    void *context;

    /* What is in no block yet: runs or offsets, never both. The first offset is 0. */
    size_t run_count;
    size_t offset_count;
    uint64_t base;
    mmb_run runs[MMB_BLOCK_RUNS];
    uint32_t offsets[2 * MMB_MOST_OFFSETS];

    mmb_run converted[2 * MMB_MOST_OFFSETS];
    uint8_t bytes[MMB_MAX_BLOCK_SIZE];
};

static mmb_status emit_runs(struct encoder *encoder, mmb_error *err)
{
    const size_t count = encoder->run_count;
    encoder->run_count = 0;
    return count == 0 ? MMB_OK
                      : encoder->visit(encoder->context,
                                       mmb_pack_runs(encoder->runs, count, encoder->bytes), err);
}

/* No offsets are waiting. */
static mmb_status append_runs(struct encoder *encoder, const mmb_run *runs, size_t count,
                              mmb_error *err)
{
    size_t done = 0;
    if (count > 0 && encoder->run_count > 0 &&
        runs->first - 1 == encoder->runs[encoder->run_count - 1].last)
        encoder->runs[encoder->run_count - 1].last = runs[done++].last;
    while (done < count) {
        if (encoder->run_count == MMB_BLOCK_RUNS)
            MMB_TRY(emit_runs(encoder, err));
        const size_t taken = mmb_min(count - done, MMB_BLOCK_RUNS - encoder->run_count);
        memcpy(encoder->runs + encoder->run_count, runs + done, taken * sizeof *runs);
        encoder->run_count += taken;
        done += taken;
    }
    return MMB_OK;
}

static mmb_status append_as_runs(struct encoder *encoder, const mmb_segment *offsets,
                                 mmb_error *err)
{
    return append_runs(encoder, encoder->converted,
                       mmb_runs_of_offsets(offsets, offsets->count, encoder->converted), err);
}

static mmb_status turn_offsets_to_runs(struct encoder *encoder, mmb_error *err)
{
    const mmb_segment waiting = {
        .count = encoder->offset_count, .offsets = encoder->offsets, .base = encoder->base};
    encoder->offset_count = 0;
    return append_as_runs(encoder, &waiting, err);
}

static mmb_status emit_offsets(struct encoder *encoder, size_t count, mmb_error *err)
{
    if (count == 0)
        return MMB_OK;
    uint32_t *offsets = encoder->offsets;
    const mmb_block block = mmb_pack_offsets(encoder->base, offsets, count, encoder->bytes);
    const size_t left = encoder->offset_count -= count;
    const uint32_t shift = left > 0 ? offsets[count] : 0;
    for (size_t i = 0; i < left; i++)
        offsets[i] = offsets[count + i] - shift;
    encoder->base += shift;
    return encoder->visit(encoder->context, block, err);
}

static mmb_status emit_all(struct encoder *encoder, mmb_error *err)
{
    MMB_TRY(emit_runs(encoder, err));
    return emit_offsets(encoder, encoder->offset_count, err);
}

static mmb_status add_offsets(struct encoder *encoder, const mmb_segment *segment, mmb_error *err)
{
    const uint64_t first = mmb_first_at(segment, 0);
    const size_t waiting = encoder->offset_count;
    if (waiting > 0 && mmb_last_at(segment, segment->count - 1) - encoder->base >= MMB_OFFSET_BOUND)
        MMB_TRY(first - 1 == encoder->base + encoder->offsets[waiting - 1]
                    ? turn_offsets_to_runs(encoder, err)
                    : emit_offsets(encoder, waiting, err));
    if (encoder->run_count > 0 && (encoder->run_count < FEWEST_RUNS_ALONE ||
                                   first - 1 == encoder->runs[encoder->run_count - 1].last))
        return append_as_runs(encoder, segment, err);
    MMB_TRY(emit_runs(encoder, err));

    if (encoder->offset_count == 0)
        encoder->base = first;
    const uint32_t shift = (uint32_t)(segment->base - encoder->base);
    const uint32_t *restrict from = segment->offsets;
    uint32_t *restrict to = encoder->offsets + encoder->offset_count;
    for (size_t i = 0; i < segment->count; i++)
        to[i] = from[i] + shift;
    encoder->offset_count += segment->count;

    while (encoder->offset_count > MMB_MOST_OFFSETS) {
        size_t end = MMB_MOST_OFFSETS;
        while (end > 0 && encoder->offsets[end] - 1 == encoder->offsets[end - 1])
            end--;
        MMB_TRY(end > 0 ? emit_offsets(encoder, end, err) : turn_offsets_to_runs(encoder, err));
    }
    return MMB_OK;
}

static mmb_status add_window(struct encoder *encoder, const mmb_segment *window, uint64_t members,
                             mmb_error *err)
{
    if (members >= FEWEST_MEMBERS_AS_BITS) {
        MMB_TRY(emit_all(encoder, err));
        return encoder->visit(encoder->context,
                              mmb_block_of_words(window->bits, window->base, 0, MMB_WINDOW_WORDS),
                              err);
    }
    if (members == 0)
        return MMB_OK;
    MMB_TRY(turn_offsets_to_runs(encoder, err));
    const size_t count = mmb_runs_of_window(window->bits, window->base, &(uint32_t){0},
                                            encoder->converted, FEWEST_MEMBERS_AS_BITS);
    return append_runs(encoder, encoder->converted, count, err);
}

static mmb_status encode(struct encoder *encoder, mmb_run_cursor *cursor,
                         mmb_running_totals *running, mmb_error *err)
{
    for (;;) {
        mmb_segment segment;
        MMB_TRY(cursor->next(cursor, 0, &segment, err));
        if (!mmb_is_segment(&segment))
            return emit_all(encoder, err);
        const mmb_u128 members = mmb_segment_members(&segment);
        running->totals.numbers += members;
        if (segment.bits) {
            MMB_TRY(add_window(encoder, &segment, (uint64_t)members, err));
        } else if (segment.offsets) {
            MMB_TRY(add_offsets(encoder, &segment, err));
        } else {
            MMB_TRY(turn_offsets_to_runs(encoder, err));
            MMB_TRY(append_runs(encoder, segment.runs, segment.count, err));
        }
    }
}

mmb_status mmb_encode_numbers_quickly(mmb_run_cursor *cursor, mmb_block_visitor *visit,
                                      void *context, mmb_running_totals *running, mmb_error *err)
{
    struct encoder encoder;
    encoder.visit = visit;
    encoder.context = context;
    encoder.run_count = encoder.offset_count = 0;
    encoder.base = 0;
    return encode(&encoder, cursor, running, err);
}
