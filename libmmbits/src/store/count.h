/* How many cells of a file are nonzero, and whether the chunks agree with that. */
#ifndef MMB_STORE_COUNT_H
#define MMB_STORE_COUNT_H

#include "store/file.h"

/* The running count, unless a writer's death or a torn file has left it stale. */
mmb_status mmb_cells_set(const mmb_file *file, uint64_t *count, mmb_error *err);

/* The running count as it stands. */
mmb_status mmb_read_count(const mmb_file *file, uint64_t *count, mmb_error *err);

/* Chunks from `first` up to `end`. */
typedef struct mmb_chunk_range {
    uint64_t first;
    uint64_t end;
} mmb_chunk_range;

/* Counts the cells of the dirty chunks, and holds them to their floors and to the running count.
 * After MMB_ERR_DAMAGED, the dirty chunks among *suspects may have lost keys. */
mmb_status mmb_check_count(const mmb_file *file, mmb_staleness staleness, uint64_t *count,
                           mmb_chunk_range *suspects, mmb_error *err);

#endif
