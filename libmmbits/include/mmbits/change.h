/* Changing a set in place, beside other processes and threads.
 *
 * These calls need a handle opened with MMB_OPEN_WRITE or MMB_OPEN_EXCLUSIVE. A change that has
 * returned is seen by every reader and survives the death of the process. After mmb_sync or
 * mmb_close it survives power loss too. In a forked child, an inherited handle can only read.
 *
 * A batch stops at its first failure, whatever the cause. The err->index keys before it were
 * applied and answered, and the caller may go on from there. These failures are particular to
 * changes:
 *
 *     MMB_ERR_FULL       See mmb_create_from. A key that is already present never fails so,
 *                        unless it is renewed, or the filter's error rate is MMB_FPR_BOUND or more.
 *     MMB_ERR_REPLACED   The file was renamed over, moved, deleted or overwritten, with its keys.
 *     MMB_ERR_ABSENT     A counting filter lacks this key of a batch to remove.
 *     MMB_ERR_SATURATED  A tally's value has reached MMB_TALLY_MORE, so no call can remove it.
 *
 * mmb_sync and mmb_close always notice a rename. A change does within a few milliseconds, unless
 * the handle is exclusive. */
#ifndef MMBITS_CHANGE_H
#define MMBITS_CHANGE_H

#include <mmbits/set.h>

/* Makes an empty, sealed file. MMB_BLOOM and MMB_COUNTING need a capacity. If anything is at `path`
 * already, it is left alone and the status is MMB_ERR_EXISTS. */
MMB_API mmb_status mmb_create(const char *path, const mmb_params *params, mmb_error *err);

/* For a program that found the file there already. MMB_ERR_MISMATCH names a parameter that is not
 * zero and is not the set's. */
MMB_API mmb_status mmb_check_params(const mmb_set *set, const mmb_params *params, mmb_error *err);

/* In a window filter, an add renews a key that is present. A counting filter or tally counts each
 * add. A counter that reaches its largest value stays there for good, so overflow never loses a
 * key. A bitmap also takes ranges, as mmb_build_add does. */
MMB_API mmb_status mmb_add(mmb_set *set, mmb_key key, mmb_error *err);
MMB_API mmb_status mmb_add_int(mmb_set *set, int64_t value, mmb_error *err);
MMB_API mmb_status mmb_add_many(mmb_set *set, const mmb_key *keys, size_t count, mmb_error *err);
MMB_API mmb_status mmb_add_ints(mmb_set *set, const int64_t *values, size_t count, mmb_error *err);

/* Answers as mmb_has would, and adds each key that was absent, in one step. Of all the callers that
 * bring the same key, at most one is told that it was absent. A key that was present is not counted
 * again or renewed, and a range is not a key here. */
MMB_API mmb_status mmb_test_and_add(mmb_set *set, mmb_key key, bool *found, mmb_error *err);
MMB_API mmb_status mmb_test_and_add_int(mmb_set *set, int64_t value, bool *found, mmb_error *err);
MMB_API mmb_status mmb_test_and_add_many(mmb_set *set, const mmb_key *keys, size_t count,
                                         mmb_answer *answers, mmb_error *err);
MMB_API mmb_status mmb_test_and_add_ints(mmb_set *set, const int64_t *values, size_t count,
                                         mmb_answer *answers, mmb_error *err);

/* Undoes one add, in any kind but a plain Bloom filter. `found` and `answers`, which may be NULL,
 * say whether the key, or any of a range, was present. An absent key changes nothing.
 *
 * Remove from a counting filter only keys that were added. Removing a false positive takes counts
 * from real keys, and those can then go missing. So a batch fails with MMB_ERR_ABSENT at the first
 * key that such a filter certainly lacks, which shows that it is not a batch of members. */
MMB_API mmb_status mmb_remove(mmb_set *set, mmb_key key, bool *found, mmb_error *err);
MMB_API mmb_status mmb_remove_int(mmb_set *set, int64_t value, bool *found, mmb_error *err);
MMB_API mmb_status mmb_remove_many(mmb_set *set, const mmb_key *keys, size_t count,
                                   mmb_answer *answers, mmb_error *err);
MMB_API mmb_status mmb_remove_ints(mmb_set *set, const int64_t *values, size_t count,
                                   mmb_answer *answers, mmb_error *err);

/* The same, but these go on past a counting filter's absent keys, at that risk. */
MMB_API mmb_status mmb_discard_many(mmb_set *set, const mmb_key *keys, size_t count,
                                    mmb_answer *answers, mmb_error *err);
MMB_API mmb_status mmb_discard_ints(mmb_set *set, const int64_t *values, size_t count,
                                    mmb_answer *answers, mmb_error *err);

/* Bitmaps only. A range to add must lie within the span. A failure may leave part of it applied. */
MMB_API mmb_status mmb_add_range(mmb_set *set, mmb_range range, mmb_error *err);
MMB_API mmb_status mmb_remove_range(mmb_set *set, mmb_range range, mmb_error *err);

/* Puts every change so far on the disk, while others go on. Once the disk has failed it, the kernel
 * may have dropped those changes, so every later change, sync and close of the handle fails too. */
MMB_API mmb_status mmb_sync(mmb_set *set, mmb_error *err);

#endif
