/* The handle behind mmb_set. */
#ifndef MMB_SETS_SET_H
#define MMB_SETS_SET_H

#include "store/chunks.h"
#include "store/writer.h"

struct mmb_set {
    /* For a Bloom filter, once all its chunks have been checked. */
    mmb_bloom bloom;        /* First, so that its address is the handle's. */
    atomic_int single_rule; /* Its key rule, if probe_key gives the whole answer. Or zero. */

    mmb_file file;
    mmb_open_options options;
    bool writes;
    atomic_size_t users; /* Only a follower counts them. */
    mmb_writer writer;
};

/* Opens what the set's path names now, with the same options. */
mmb_status mmb_reopen(const mmb_set *set, mmb_set **fresh, mmb_error *err);

/* As mmb_has_many or mmb_has_ints. */
mmb_status mmb_ask(mmb_set *set, mmb_batch batch, mmb_answer *answers, mmb_error *err);

/* Every public call that reads the file ends with this. */
static inline mmb_status mmb_conclude(const mmb_set *set, mmb_status status, mmb_error *err)
{
    const mmb_file *file = &set->file;
    /* A damaged state word can make the file seem to have shrunk. */
    if (status == MMB_ERR_DAMAGED)
        return mmb_unless_overwritten(&file->mapping, status, err);
    return mmb_file_is_overwritten(file) ? mmb_fail_overwritten(file->path, err) : status;
}

/* Fails for a filter. `what` completes "it cannot ...". */
mmb_status mmb_require_exact(const mmb_file *file, const char *what, mmb_error *err);

/* For storing or removing a range. */
mmb_status mmb_require_bitmap(mmb_kind kind, const char *path, mmb_error *err);

#endif
