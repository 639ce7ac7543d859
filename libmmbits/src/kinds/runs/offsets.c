#include "kinds/runs/offsets.h"

#include "simd/kernels.h"

mmb_status mmb_next_segment(mmb_run_cursor *cursor, uint64_t from, mmb_segment *segment,
                            mmb_error *err)
{
    MMB_TRY(cursor->next(cursor, from, segment, err));
    mmb_turn_to_runs(segment);
    return MMB_OK;
}

/* Two rounds of comparisons that do not wait for each other are quicker than a binary search. */
size_t mmb_offsets_up_to(const mmb_segment *segment, uint64_t limit)
{
    if (limit < segment->base)
        return 0;
    const uint32_t bound = (uint32_t)(limit - segment->base);
    size_t groups = 0;
    for (size_t i = MMB_OFFSET_GROUP - 1; i < segment->count; i += MMB_OFFSET_GROUP)
        groups += segment->offsets[i] <= bound;
    const uint32_t *group = segment->offsets + groups * MMB_OFFSET_GROUP;
    uint32_t within = 0;
    for (size_t i = 0; i < MMB_OFFSET_GROUP; i++)
        within += group[i] <= bound;
    return groups * MMB_OFFSET_GROUP + within;
}

size_t mmb_runs_of_offsets(const mmb_segment *segment, size_t count, mmb_run *restrict runs)
{
    if (count == 0)
        return 0;
    const uint64_t base = segment->base;
    size_t ended = 0;
    mmb_run open = {base + segment->offsets[0], base + segment->offsets[0]};
    for (size_t i = 1; i < count; i++) {
        const uint64_t number = base + segment->offsets[i];
        const bool is_apart = number - 1 != open.last;
        runs[ended] = open;
        ended += is_apart;
        open = (mmb_run){mmb_choose(is_apart, number, open.first), number};
    }
    runs[ended] = open;
    return ended + 1;
}

size_t mmb_sift_offsets(const mmb_segment *a, size_t count, const mmb_segment *b, bool keeps_common,
                        uint32_t *restrict offsets)
{
    /* If the two overlap, their bases are no further apart than an offset can be. */
    uint8_t matches[MMB_MOST_OFFSETS / 8] = {0};
    if (count > 0 && mmb_first_at(b, 0) <= mmb_last_at(a, a->count - 1) &&
        mmb_first_at(a, 0) <= mmb_last_at(b, b->count - 1))
        mmb_best_kernels()->match_offsets(a->offsets, a->count, (int32_t)(a->base - b->base),
                                          b->offsets, b->count, matches);

    size_t kept = 0;
    for (size_t done = 0; done < count; done += 64) {
        uint64_t keep = mmb_load64(matches + done / 8) ^ (keeps_common ? 0 : UINT64_MAX);
        for (keep &= UINT64_MAX >> (64 - mmb_min(count - done, 64)); keep; keep &= keep - 1)
            offsets[kept++] = a->offsets[done + (size_t)__builtin_ctzll(keep)];
    }
    if (kept > 0)
        mmb_pad_offsets(offsets, kept);
    return kept;
}

/* Which side goes on is a toss of a coin, so there is no branch for it. */
size_t mmb_unite_offsets(const mmb_segment *a, size_t a_count, const mmb_segment *b, size_t b_count,
                         bool keeps_common, uint64_t base, uint32_t *restrict offsets)
{
    const uint32_t a_shift = (uint32_t)(a->base - base);
    const uint32_t b_shift = (uint32_t)(b->base - base);
    size_t count = 0;
    size_t i = 0;
    size_t j = 0;
    while (i < a_count && j < b_count) {
        const uint32_t of_a = a->offsets[i] + a_shift;
        const uint32_t of_b = b->offsets[j] + b_shift;
        offsets[count] = (uint32_t)mmb_min(of_a, of_b);
        count += keeps_common | (of_a != of_b);
        i += of_a <= of_b;
        j += of_b <= of_a;
    }
    while (i < a_count)
        offsets[count++] = a->offsets[i++] + a_shift;
    while (j < b_count)
        offsets[count++] = b->offsets[j++] + b_shift;
    if (count > 0)
        mmb_pad_offsets(offsets, count);
    return count;
}
