/* Usage: crash_share add|test-and-add|close KIND
 *
 * Eight processes change one file at once. */
#include "processes.h"
#include "support.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

enum {
    WRITERS = 8,
    READERS = 8,
    CONTESTED_BATCHES = 256,
    CLOSING_ROUNDS = 25,
};

static struct {
    pthread_barrier_t writers;
    ledger promises;
    _Atomic unsigned readers_ready;
    _Atomic unsigned writers_done;
    _Atomic bool told_absent[CONTESTED_BATCHES][BATCH_SIZE];
} * shared;

static void wait_for_other_writers(void)
{
    pthread_barrier_wait(&shared->writers);
}

/* Writers come and go at different rates, so that opening and closing meet adding. */
static void write_batches(unsigned number)
{
    while (shared->readers_ready < READERS)
        nap();
    wait_for_other_writers();
    for (bool more = true; more;) {
        mmb_set *set = open_set(MMB_OPEN_WRITE);
        for (unsigned i = 0; more && i < 2u << number; i++)
            more = add_next_batch(set, &shared->promises);
        close_set(set);
    }
    shared->writers_done++;
}

/* Even numbers keep the handle that they opened on the empty file. */
static void read_batches(unsigned number)
{
    mmb_set *set = open_set(0);
    EXPECT(count_found(set, 0) == 0, "an empty set has members");
    shared->readers_ready++;
    while (shared->writers_done < WRITERS) {
        if (number % 2) {
            close_set(set);
            set = open_set(0);
        }
        expect_acknowledged(set, &shared->promises, 2 * WRITERS);
        /* Or eight readers would leave the writers little of the CPU. */
        for (int i = 0; i < READERS; i++)
            nap();
    }
    for (unsigned i = 0; i < MOST_BATCHES; i++)
        expect_batch(set, i);
    close_set(set);
}

static void test_adding(mmb_kind kind)
{
    spawn_many(read_batches, READERS);
    spawn_many(write_batches, WRITERS);
    wait_for_all();
    expect_sealed();
    expect_offline_bytes(kind, MOST_BATCHES);
}

static void contest_batches(unsigned number)
{
    (void)number;
    mmb_set *set = open_set(MMB_OPEN_WRITE);
    for (unsigned index = 0; index < CONTESTED_BATCHES; index++) {
        const batch brought = batch_at(index);
        mmb_answer answers[BATCH_SIZE];
        if (index % 4 == 0)
            wait_for_other_writers();
        MUST(mmb_test_and_add_ints(set, brought.keys, BATCH_SIZE, answers, &err));
        for (size_t i = 0; i < BATCH_SIZE; i++)
            EXPECT(answers[i] == MMB_YES || !atomic_exchange(&shared->told_absent[index][i], true),
                   "two callers were told that one key was absent");
        expect_batch(set, index);
    }
    close_set(set);
}

static void test_contesting(mmb_kind kind)
{
    spawn_many(contest_batches, WRITERS);
    wait_for_all();

    unsigned never_absent = 0;
    for (size_t index = 0; index < CONTESTED_BATCHES; index++)
        for (size_t i = 0; i < BATCH_SIZE; i++)
            never_absent += !shared->told_absent[index][i];
    const double false_positives =
        is_exact(kind) ? 0 : MMB_DEFAULT_FPR * CONTESTED_BATCHES * BATCH_SIZE;
    EXPECT(never_absent <= false_positives, "%u new keys were absent to nobody", never_absent);

    expect_sealed();
    if (never_absent == 0)
        expect_offline_bytes(kind, CONTESTED_BATCHES);
}

static void close_with_the_others(unsigned number)
{
    (void)number;
    mmb_set *set = open_set(MMB_OPEN_WRITE);
    add_next_batch(set, &shared->promises);
    wait_for_other_writers();
    close_set(set);
}

static void test_closing(mmb_kind kind)
{
    for (int round = 0; round < CLOSING_ROUNDS; round++) {
        spawn_many(close_with_the_others, WRITERS);
        wait_for_all();
        expect_sealed();
    }
    expect_offline_bytes(kind, CLOSING_ROUNDS * WRITERS);
}

int main(int argc, char **argv)
{
    EXPECT(argc == 3, "usage: crash_share add|test-and-add|close KIND");
    const mmb_kind kind = kind_named(argv[2]);

    shared = shared_memory(sizeof *shared);
    pthread_barrierattr_t attributes;
    pthread_barrierattr_init(&attributes);
    pthread_barrierattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_barrier_init(&shared->writers, &attributes, WRITERS);

    create_set(kind);
    if (strcmp(argv[1], "add") == 0)
        test_adding(kind);
    else if (strcmp(argv[1], "test-and-add") == 0)
        test_contesting(kind);
    else if (strcmp(argv[1], "close") == 0)
        test_closing(kind);
    else
        fail("no test is named %s", argv[1]);
    return 0;
}
