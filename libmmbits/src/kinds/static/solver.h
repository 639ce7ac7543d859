/* Solving one shard: finding slots that satisfy the row of each of its hashes. */
#ifndef MMB_KINDS_STATIC_SOLVER_H
#define MMB_KINDS_STATIC_SOLVER_H

#include "simd/ribbon.h"

#include <mmbits/base.h>

/* Zero but for the first member, it is ready. It keeps its memory from one shard to the next. */
typedef struct mmb_solver {
    size_t memory_limit;
    void *memory;
    size_t memory_size;

    /* Of the last shard. */
    uint16_t attempt;
    size_t blocks;
    const mmb_ribbon_row *band; /* For mmb_kernels.substitute. */
} mmb_solver;

/* Brings the rows of distinct hashes to echelon form, in as few attempts as will do. The solution
 * that follows does not depend on the order of the hashes. */
mmb_status mmb_eliminate(mmb_solver *solver, const uint64_t *hashes, size_t count, mmb_error *err);

void mmb_solver_free(mmb_solver *solver);

/* For hashes that are too many for the memory, and too close to take apart. */
mmb_status mmb_fail_crowded(mmb_error *err);

#endif
