/* How many keys some Bloom filters have in common. */
#ifndef MMB_KINDS_BLOOM_OVERLAP_H
#define MMB_KINDS_BLOOM_OVERLAP_H

#include "store/locked_file.h"

/* The inputs of both are Bloom filters of equal parameters. */
bool mmb_can_estimate_overlap(const mmb_locked_file *inputs, size_t count);

/* *keys is MMB_NO_COUNT if the union of the inputs is too full to measure. */
mmb_status mmb_estimate_overlap(const mmb_locked_file *inputs, size_t count, unsigned threads,
                                uint64_t *keys, mmb_error *err);

#endif
