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
#define MMB_ALL_CHUNKS ((mmb_chunk_range){0, UINT64_MAX})

/* Leaves out of a range the chunks that are not in use. */
mmb_status mmb_clip_to_use(const mmb_file *file, mmb_chunk_range *chunks, mmb_error *err);

/* The nonzero cells of some chunks. It takes a clean entry's word for its chunk, unless the file is
 * `torn`. */
mmb_status mmb_count_chunks(const mmb_file *file, mmb_chunk_range chunks, bool torn,
                            uint64_t *count, mmb_error *err);

/* Counts the cells of the dirty chunks, and holds them to their floors and to the running count.
 * After MMB_ERR_DAMAGED, the dirty chunks among *suspects may have lost keys. */
mmb_status mmb_check_count(const mmb_file *file, mmb_staleness staleness, uint64_t *count,
                           mmb_chunk_range *suspects, mmb_error *err);

#endif
