/* Asking an open file everything, and comparing the answers with each other. */
#ifndef TESTS_FUZZ_QUESTIONS_H
#define TESTS_FUZZ_QUESTIONS_H

#include "fuzz.h"

/* What is known of a file. Each includes those before it. */
enum health {
    MAYBE_DAMAGED,
    UNDAMAGED,  /* No call may report damage. */
    CONSISTENT, /* Its count is true, too. */
};

/* Whether a call succeeded. If not, it may only have met damage, in a file that may have some. */
bool succeeded(mmb_status status, const mmb_error *err, enum health health);

mmb_params params_of(const mmb_set *set);

static inline bool is_exact(const mmb_params *params)
{
    return params->kind == MMB_BITMAP || params->kind == MMB_TALLY;
}

static inline bool has_stages(const mmb_params *params)
{
    return mmb_kind_has(params->kind, MMB_TRAIT_GROWS);
}

static inline bool has_cells(const mmb_params *params)
{
    return mmb_kind_has(params->kind, MMB_TRAIT_HAS_CELLS);
}

void ask_everything(mmb_set *set, enum health health, struct choices *choices);

#endif
