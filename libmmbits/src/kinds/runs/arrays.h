/* Union, intersection, difference and xor of two short arrays of runs. */
#ifndef MMB_KINDS_RUNS_ARRAYS_H
#define MMB_KINDS_RUNS_ARRAYS_H

#include "format/header.h"

#define MMB_OPERAND_RUNS 256

/* Ascending, with gaps between them. */
typedef struct mmb_run_array {
    const mmb_run *each;
    size_t count;
} mmb_run_array;

typedef struct mmb_run_room {
    mmb_run result[2 * MMB_OPERAND_RUNS + 2];
    mmb_run scratch[2][2 * MMB_OPERAND_RUNS + 2];
} mmb_run_room;

/* Whether the result has what only this side has. */
static inline bool mmb_keeps_alone(mmb_set_operation operation, unsigned side)
{
    return operation != MMB_INTERSECTION && (operation != MMB_DIFFERENCE || side == 0);
}

/* Each side has at most MMB_OPERAND_RUNS. Returns the length of the result. */
size_t mmb_combine_runs(mmb_set_operation operation, mmb_run_array a, mmb_run_array b,
                        mmb_run_room *room);

#endif
