/* Merging arrays of cells, a chunk of every input at a time. */
#ifndef MMB_KINDS_CELLS_MERGE_H
#define MMB_KINDS_CELLS_MERGE_H

#include "kinds/kind.h"

/* As the operation `merge`, but what it counts is nonzero cells. */
mmb_status mmb_merge_cells(mmb_merging *merging, mmb_output *output, uint64_t *cells_set,
                           mmb_error *err);

#endif
