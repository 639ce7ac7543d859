/* The Bloom filter in front of the strings. Its probes are those of simd/kernels.h, with no seed.
 */
#ifndef MMB_KINDS_EXACT_FILTER_H
#define MMB_KINDS_EXACT_FILTER_H

#include "kinds/exact/layout.h"
#include "spill/partitions.h"
#include "spill/spool.h"

#define MMB_BUCKET_SIZE 64

/* About 1 non-member in 80 gets past it. */
static inline uint64_t mmb_filter_buckets(uint64_t strings)
{
    return mmb_divide_up(strings * 10, MMB_BUCKET_SIZE * 8);
}

/* For a set that has a filter, and up to MMB_FILTER_BATCH strings: whether each may be stored. */
#define MMB_FILTER_BATCH 256
mmb_status mmb_filter_strings(const mmb_exact *exact, const mmb_key *strings, size_t count,
                              uint8_t *passes, mmb_error *err);

/* The filter's size is not known until the last string, and may be more than the memory. So the
 * strings' words are kept in partitions by their high bits, which also choose their buckets. */
mmb_status mmb_keep_filter_word(mmb_partitions *words, mmb_key string, mmb_error *err);
mmb_status mmb_write_filter(const mmb_partitions *words, uint64_t strings, mmb_spool *filter,
                            mmb_error *err);

#endif
