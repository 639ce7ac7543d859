/* What the kinds of set do in a writer's turn. */
#ifndef MMB_SETS_CHANGE_H
#define MMB_SETS_CHANGE_H

#include "sets/positions.h"
#include "store/writer.h"

typedef enum mmb_operation {
    MMB_ADD,
    MMB_TEST_AND_ADD,
    MMB_REMOVE,
} mmb_operation;

/* Keys that are ready to be applied: as hashes for a filter, and otherwise as positions. */
typedef struct mmb_change {
    mmb_operation operation;
    const uint64_t *keys;
    size_t count;
    mmb_answer *answers; /* Whether each was present. */
    size_t done;         /* How many have been applied. */
} mmb_change;

mmb_status mmb_change_filter(mmb_writer *writer, mmb_change *change, mmb_error *err);
mmb_status mmb_change_cells(mmb_writer *writer, mmb_change *change, mmb_error *err);

/* Sets or clears a run of a bitmap. *found says whether any of it was present. */
mmb_status mmb_change_run(mmb_writer *writer, mmb_operation operation, mmb_run run,
                          mmb_answer *found, mmb_error *err);

#endif
