/* How many cells of a file are nonzero. */
#ifndef MMB_STORE_CENSUS_H
#define MMB_STORE_CENSUS_H

#include "store/file.h"

/* Reads the count word, unless a writer's death has left it stale. */
mmb_status mmb_cells_set(const mmb_file *file, uint64_t *count, mmb_error *err);

/* The count word as it stands. */
mmb_status mmb_read_count(const mmb_file *file, uint64_t *count, mmb_error *err);

/* Counts the dirty chunks and takes the table's word for the clean ones, or counts those too. */
mmb_status mmb_recount(const mmb_file *file, bool clean_too, uint64_t *count, mmb_error *err);

#endif
