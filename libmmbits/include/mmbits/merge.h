/* Combining sets, in one streaming pass and little memory.
 *
 *     bitmaps, exact sets                 every operation
 *     Bloom filters                       union and intersection
 *     counting filters, tallies           union, which sums the counts
 *     growing, window and static filters  the union of one, which is a snapshot
 *
 * The inputs must have equal parameters; otherwise MMB_ERR_MISMATCH names the one that differs.
 * But an exact set merges with any bitmap of its key rule, and the result is an exact set.
 * Inputs may be live: their writers wait meanwhile, so the merge of one input is a safe snapshot.
 * Each is checked as it is read, and takes one file descriptor. */
#ifndef MMBITS_MERGE_H
#define MMBITS_MERGE_H

#include <mmbits/build.h>
#include <mmbits/set.h>

/* Publishes the result as a build does. `path` may be one of the inputs. An empty intersection,
 * difference or xor needs no MMB_BUILD_FORCE.
 *
 * A union is the very file that all the keys would build. An intersection of Bloom filters finds
 * every common key, but passes more non-members than a filter of just those would. Its bits no
 * longer tell how many keys it has, and nor do those of any merge with it. */
MMB_API mmb_status mmb_merge(const char *path, const char *const *inputs, size_t input_count,
                             mmb_set_operation operation, const mmb_build_options *options,
                             mmb_error *err);

/* Writes nothing, but gives the count of each input and then of the result, as mmb_count would:
 * input_count + 1 numbers. They are also there after MMB_ERR_FULL.
 *
 * The keys common to Bloom filters are estimated from the sizes of their unions. That works for up
 * to 8 filters whose union leaves 1,024 bits clear. A count that cannot be had is MMB_NO_COUNT. */
MMB_API mmb_status mmb_merge_counts(const char *const *inputs, size_t input_count,
                                    mmb_set_operation operation, const mmb_build_options *options,
                                    uint64_t *counts, mmb_error *err);

/* The same, for counts that may not fit, for which that call is MMB_ERR_RANGE. */
MMB_API mmb_status mmb_merge_wide_counts(const char *const *inputs, size_t input_count,
                                         mmb_set_operation operation,
                                         const mmb_build_options *options, mmb_wide_count *counts,
                                         mmb_error *err);

#endif
