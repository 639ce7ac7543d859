/* The handle behind mmb_set. */
#ifndef MMB_SETS_SET_H
#define MMB_SETS_SET_H

#include "store/chunks.h"
#include "store/writer.h"

struct mmb_set {
    /* For a Bloom filter, once all its chunks have been checked. */
    mmb_bloom bloom;
    atomic_int single_rule; /* Its key rule, if probe_key gives the whole answer. Or zero. */

    mmb_file file;
    mmb_open_options options;
    bool writes;
    mmb_writer writer;
};

/* Fails for a filter. `what` completes "it cannot ...". */
mmb_status mmb_require_exact(const mmb_file *file, const char *what, mmb_error *err);

/* For storing or removing a range. */
mmb_status mmb_require_bitmap(mmb_kind kind, const char *path, mmb_error *err);

#endif
