/* Usage: crash_share add|close SHAPE
 *
 * Eight processes change one file at once. */
#include "interrupt.h"
#include "processes.h"
#include "support.h"

#include <pthread.h>
#include <string.h>

enum {
    WRITERS = 8,
    READERS = 8,
    CLOSING_ROUNDS = 25,
};

static struct {
    pthread_barrier_t writers;
    ledger promises;
    _Atomic unsigned readers_ready;
    _Atomic unsigned writers_done;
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
    stumble_often(number);
    for (bool more = true; more;) {
        mmb_set *set = open_set(MMB_OPEN_WRITE);
        for (unsigned i = 0; more && i < 2u << number; i++)
            more = add_next_batch(set, &shared->promises, add_either_way);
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

static void test_adding(shape of)
{
    spawn_many(read_batches, READERS);
    spawn_many(write_batches, WRITERS);
    wait_for_all();
    expect_sealed();
    expect_first_batches(of, MOST_BATCHES);
}

static void close_with_the_others(unsigned number)
{
    mmb_set *set = open_set(MMB_OPEN_WRITE);
    add_next_batch(set, &shared->promises, add_either_way);
    wait_for_other_writers();
    stumble_often(number);
    close_set(set);
}

static void test_closing(shape of)
{
    for (int round = 0; round < CLOSING_ROUNDS; round++) {
        spawn_many(close_with_the_others, WRITERS);
        wait_for_all();
        expect_sealed();
    }
    expect_first_batches(of, CLOSING_ROUNDS * WRITERS);
}

int main(int argc, char **argv)
{
    EXPECT(argc == 3, "usage: crash_share add|close SHAPE");
    const shape of = shape_named(argv[2]);

    shared = shared_memory(sizeof *shared);
    init_shared_barrier(&shared->writers, WRITERS);

    create_set(of);
    if (strcmp(argv[1], "add") == 0)
        test_adding(of);
    else if (strcmp(argv[1], "close") == 0)
        test_closing(of);
    else
        fail("no test is named %s", argv[1]);
    return 0;
}
