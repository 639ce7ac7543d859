/* Segments of offsets: turning them into runs, and combining them as they are. */
#ifndef MMB_KINDS_RUNS_OFFSETS_H
#define MMB_KINDS_RUNS_OFFSETS_H

#include "kinds/runs/cursor.h"

/* The cursor's next segment, as runs or bits. */
mmb_status mmb_next_segment(mmb_run_cursor *cursor, uint64_t from, mmb_segment *segment,
                            mmb_error *err);

/* How many stand for numbers up to `limit`, which the last does not. */
size_t mmb_offsets_up_to(const mmb_segment *segment, uint64_t limit);

/* Stores the runs that the first `count` offsets make, and returns how many. */
size_t mmb_runs_of_offsets(const mmb_segment *segment, size_t count, mmb_run *runs);

/* Leaves a segment that has no offsets as it is. */
static inline void mmb_turn_to_runs(mmb_segment *segment)
{
    if (segment->offsets) {
        segment->count = mmb_runs_of_offsets(segment, segment->count, segment->runs);
        segment->offsets = NULL;
    }
}

/* Stores and pads those of the first `count` offsets of `a` whose numbers `b` has, or else those
 * whose numbers it lacks. Returns how many. */
size_t mmb_sift_offsets(const mmb_segment *a, size_t count, const mmb_segment *b, bool keeps_common,
                        uint32_t *offsets);

/* Stores and pads the first offsets of each in order, now from `base`. A number that both have is
 * stored once, or else not at all. Returns how many. */
size_t mmb_unite_offsets(const mmb_segment *a, size_t a_count, const mmb_segment *b, size_t b_count,
                         bool keeps_common, uint64_t base, uint32_t *offsets);

#endif
