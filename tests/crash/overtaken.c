/* Usage: crash_overtaken SHAPE
 *
 * Stops a caller of test-and-add between its lookup and its hold. Meanwhile another fills the
 * stage, begins the next, and puts the same keys there. Chance would seldom stall a caller for so
 * long. */
#include "processes.h"
#include "stores.h"
#include "support.h"

#include <signal.h>

enum {
    WARMING_BATCH,
    CONTESTED_BATCH,
    FIRST_FILLING_BATCH,
};

static unsigned count_new(mmb_set *set, unsigned index, size_t keys)
{
    const batch brought = batch_at(index);
    mmb_answer answers[BATCH_SIZE];
    MUST(mmb_test_and_add_ints(set, brought.keys, keys, answers, &err));
    unsigned count = 0;
    for (size_t i = 0; i < keys; i++)
        count += answers[i] == MMB_NO;
    return count;
}

static void stop_once(size_t offset)
{
    static bool has_stopped;
    (void)offset;
    if (!has_stopped)
        raise(SIGSTOP);
    has_stopped = true;
}

/* With its chunks prepared, its first store is the one that takes a stripe. */
static void bring_late(unsigned keys)
{
    mmb_set *set = open_set(MMB_OPEN_WRITE);
    add_batch(set, WARMING_BATCH);
    watch_stores(stop_once);
    EXPECT(count_new(set, CONTESTED_BATCH, keys) == 0,
           "two callers were told that one key was absent");
    close_set(set);
}

static size_t count_stages(mmb_set *set)
{
    mmb_stage stages[MMB_MAX_STAGES] = {MMB_STAGE_INIT};
    size_t count;
    MUST(mmb_get_stages(set, stages, &count, &err));
    return count;
}

/* The clock stands still, so only the epoch can tell the late caller that its stage has closed. */
static void overtake(shape of, unsigned keys)
{
    create_set(of);
    mmb_set *set = open_set(MMB_OPEN_WRITE);
    const pid_t late = spawn(bring_late, keys);
    EXPECT(wait_for_stop(late), "the caller never came to its hold");

    unsigned batches = FIRST_FILLING_BATCH;
    while (count_stages(set) < 2)
        add_batch(set, batches++);
    EXPECT(count_new(set, CONTESTED_BATCH, BATCH_SIZE) == BATCH_SIZE, "a new key was not absent");
    resume(late);
    wait_for_all();
    close_set(set);
    expect_sealed();
    expect_first_batches(of, batches);
}

int main(int argc, char **argv)
{
    EXPECT(argc == 2, "usage: crash_overtaken SHAPE");
    shape of = shape_named(argv[1]);
    of.first_capacity = 1;
    overtake(of, 1);
    overtake(of, BATCH_SIZE);
    return 0;
}
