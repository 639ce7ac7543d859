#include "survivors.h"

#include "processes.h"

#include <string.h>

static unsigned survivors;
static ledger *their_promises;

static struct {
    _Atomic unsigned ready;
    _Atomic unsigned asked_of_each;
    _Atomic unsigned added_by_all;
    _Atomic bool dismissed;
} * shared;

static void survive(unsigned number)
{
    (void)number;
    mmb_set *set = open_set(MMB_OPEN_WRITE);
    shared->ready++;
    for (unsigned added = 0; !shared->dismissed; nap()) {
        if (added < shared->asked_of_each) {
            EXPECT(add_next_batch(set, their_promises, add_either_way),
                   "the round ran out of keys");
            added++;
            shared->added_by_all++;
        }
    }
    close_set(set);
}

void start_survivors(unsigned count, ledger *promises)
{
    if (!shared)
        shared = shared_memory(sizeof *shared);
    memset(shared, 0, sizeof *shared);
    survivors = count;
    their_promises = promises;
    spawn_many(survive, count);
    wait_for_survivors();
}

void ask_survivors(unsigned batches)
{
    shared->asked_of_each += batches;
}

void wait_for_survivors(void)
{
    while (shared->ready < survivors || shared->added_by_all < survivors * shared->asked_of_each) {
        expect_all_running();
        nap();
    }
}

void dismiss_survivors(void)
{
    shared->dismissed = true;
}
