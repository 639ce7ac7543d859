/* What the tests of growing and window filters share.
 *
 * Their keys are runs of integers from 0 up, so that no negative integer is a member. */
#ifndef MMBITS_TESTS_STAGED_SUPPORT_H
#define MMBITS_TESTS_STAGED_SUPPORT_H

#include "clock.h"
#include "support.h"

/* In milliseconds. A stage takes keys for a quarter of the window, and then lasts for a window. */
#define START ((int64_t)1800000000000)
#define WINDOW ((int64_t)60000)
#define QUARTER (WINDOW / 4)
#define STAGE_LIFE (WINDOW + QUARTER)

/* So low that a test may take every answer to be exact. */
#define NO_ERRORS 1e-9

#define MIB ((uint64_t)1 << 20)
#define CHUNK_BYTES ((uint64_t)65536)
/* Where the table has its second page, after 512 chunks. */
#define SECOND_TABLE_PAGE (8192 + 512 * CHUNK_BYTES)

/* A suite whose tests each start in a new empty folder, with the clock stopped at START. */
#define STAGED_SUITE(name)                                                                         \
    TestSuite(name, .init = enter_scratch_at_start, .fini = remove_scratch, .timeout = 300)
void enter_scratch_at_start(void);

/* Of integers. A capacity of 1 gives a first stage of one chunk, and 0 the default. */
mmb_params staged_params(mmb_kind kind, uint64_t capacity, double fpr);

/* These take the `count` integers from `first` up. The caller frees the first's result. */
int64_t *run_of_ints(int64_t first, size_t count);
void add_run(mmb_set *set, int64_t first, size_t count);
size_t found_in_run(mmb_set *set, int64_t first, size_t count);
void build_run(const char *path, mmb_params params, int64_t first, size_t count);

/* Adds keys from `first` up until a stage is begun, and gives the first that it did not add. */
int64_t fill_stage(mmb_set *set, int64_t first);

/* Both by the filter's own estimate, and by asking enough non-members for 300 errors at `fpr`. */
void assert_rate_within(mmb_set *set, double fpr);

/* That an estimate is within 2%. */
void assert_about(uint64_t estimate, uint64_t actual);

typedef struct stage_list {
    size_t count;
    mmb_stage each[MMB_MAX_STAGES];
} stage_list;
stage_list stages_of(mmb_set *set);
mmb_stage newest_stage(mmb_set *set);

/* Closes the only writer of "set", which must then be sealed and sound. */
void close_and_verify(mmb_set *writer);

#endif
