/* How large a new stage is, and where it goes. */
#ifndef MMB_KINDS_STAGED_PLAN_H
#define MMB_KINDS_STAGED_PLAN_H

#include "kinds/staged/chain.h"

#define MMB_FIRST_CAPACITY 100000

/* The rate for a stage of a filter with this target, whose other stages' rates add up to `spent`.
 * A tenth of the target is for keys that share a hash. Taking a tenth of what is left never uses it
 * up, and costs each stage only a fifth of a bit a key more than the one before. */
static inline double mmb_stage_fpr(double target, double spent)
{
    return (0.9 * target - spent) / 10;
}

/* Fills in all but the serial number and the start. None of `chain` has expired. */
mmb_status mmb_plan_stage(const mmb_file *file, const mmb_chain *chain, mmb_chain_stage *stage,
                          mmb_error *err);

#endif
