/* How each kind of set is changed in place. */
#ifndef MMB_SETS_CHANGE_H
#define MMB_SETS_CHANGE_H

#include "kinds/dense/positions.h"
#include "store/writer.h"

typedef enum mmb_operation {
    MMB_ADD,
    MMB_TEST_AND_ADD,
    MMB_REMOVE,  /* Stops at a key that a counting filter lacks. */
    MMB_DISCARD, /* Goes on past it. */
} mmb_operation;

static inline bool mmb_is_removal(mmb_operation operation)
{
    return operation == MMB_REMOVE || operation == MMB_DISCARD;
}

/* Keys that are ready to be applied: as hashes for a filter, and otherwise as positions. */
typedef struct mmb_change {
    mmb_operation operation;
    const uint64_t *keys;
    size_t count;
    mmb_answer *answers; /* Whether each was present. */
    size_t done;         /* How many have been applied. */
} mmb_change;

/* Keys in prepared chunks are applied in bulk, in a hold of every stripe. Any other key, or one
 * that comes alone, is first read with no lock: what changes nothing dirties nothing, cannot run
 * out of disk, and waits for nobody.
 *
 * MMB_ERR_ABSENT and MMB_ERR_SATURATED leave `err` to the caller, who has the key's spelling. */
mmb_status mmb_change_filter(mmb_writer *writer, mmb_change *change, mmb_error *err);
mmb_status mmb_change_cells(mmb_writer *writer, mmb_change *change, mmb_error *err);

/* The same as mmb_change_filter of one key. */
mmb_status mmb_change_filter_key(mmb_writer *writer, mmb_operation operation, uint64_t hash,
                                 mmb_answer *answer, mmb_error *err);

/* Sets or clears a run of a bitmap. *found says whether any of it was present. */
mmb_status mmb_change_run(mmb_writer *writer, mmb_operation operation, mmb_run run,
                          mmb_answer *found, mmb_error *err);

#endif
