/* Closing one stage and beginning the next. The caller holds no stripe. */
#ifndef MMB_KINDS_STAGED_NEXT_STAGE_H
#define MMB_KINDS_STAGED_NEXT_STAGE_H

#include "kinds/staged/chain.h"

/* Whether there is a newest stage, and the time allows it to take keys. */
static inline bool mmb_takes_keys_at(const mmb_header *header, const mmb_chain *chain, int64_t now)
{
    /* Processes whose clocks disagree would each keep beginning stages, until none was left. */
    const size_t most_stages_to_follow_clock = 24;
    const int64_t window = mmb_window_length(header);
    if (chain->count == 0 || window == 0)
        return chain->count > 0;
    const int64_t start = chain->stages[0].start;
    return now < start + window / 4 &&
           (now >= start - window || chain->count >= most_stages_to_follow_clock);
}

/* Retires the expired stages of `chain`, and gives it a newer one. It stops if another writer
 * changes the directory meanwhile, so the caller must read that again and see what is needed. */
mmb_status mmb_begin_stage(mmb_writer *writer, const mmb_chain *chain, mmb_error *err);

/* No cell may change in an odd epoch, which outlasts a hold only if its writer died or failed. */
mmb_status mmb_end_odd_epoch(mmb_writer *writer, mmb_error *err);

#endif
