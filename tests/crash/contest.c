/* Usage: crash_contest together|apart SHAPE
 *
 * Threads of several processes bring the same new keys to test-and-add at once, in calls of
 * different sizes. When they are apart, each process is number 1 in its own PID namespace. */
#include "interrupt.h"
#include "processes.h"
#include "support.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

enum {
    PROCESSES = 4,
    THREADS = 2, /* They share their process's handle. */
    CONTESTED_BATCHES = 256,
    BATCHES_PER_MEETING = 8,
};

static struct {
    pthread_barrier_t callers;
    _Atomic unsigned next_number;
    _Atomic bool told_absent[CONTESTED_BATCHES][BATCH_SIZE];
} * shared;

static void bring_batch(mmb_set *set, unsigned index, size_t keys_per_call)
{
    const batch brought = batch_at(index);
    mmb_answer answers[BATCH_SIZE];
    note_adding(index);
    for (size_t i = 0; i < BATCH_SIZE; i += keys_per_call) {
        if (keys_per_call > 1) {
            MUST(mmb_test_and_add_ints(set, brought.keys + i, keys_per_call, answers + i, &err));
        } else {
            bool found;
            MUST(mmb_test_and_add_int(set, brought.keys[i], &found, &err));
            answers[i] = found ? MMB_YES : MMB_NO;
        }
    }
    for (size_t i = 0; i < BATCH_SIZE; i++)
        EXPECT(answers[i] == MMB_YES || !atomic_exchange(&shared->told_absent[index][i], true),
               "two callers were told that one key was absent");
    expect_batch(set, index);
}

static void *contest(void *set)
{
    static const size_t call_sizes[] = {1, BATCH_SIZE, 1, 4};
    const unsigned number = shared->next_number++;
    uint64_t random_state = number;
    stumble_often(number);
    for (unsigned index = 0; index < CONTESTED_BATCHES; index++) {
        if (index % BATCHES_PER_MEETING == 0)
            pthread_barrier_wait(&shared->callers);
        /* Stages end between meetings, but no key expires before every caller has brought it. */
        if (number == index % (PROCESSES * THREADS))
            tick();
        bring_batch(
            set, index,
            call_sizes[random_below(&random_state, sizeof call_sizes / sizeof *call_sizes)]);
    }
    stop_interrupting();
    return NULL;
}

static void contest_in_threads(unsigned number)
{
    (void)number;
    mmb_set *set = open_set(MMB_OPEN_WRITE);
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        EXPECT(pthread_create(&threads[i], NULL, contest, set) == 0, "cannot start a thread");
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    close_set(set);
}

int main(int argc, char **argv)
{
    EXPECT(argc == 3, "usage: crash_contest together|apart SHAPE");
    if (strcmp(argv[1], "apart") == 0)
        isolate_children();
    const shape of = shape_named(argv[2]);
    shared = shared_memory(sizeof *shared);
    init_shared_barrier(&shared->callers, PROCESSES * THREADS);

    create_set(of);
    spawn_many(contest_in_threads, PROCESSES);
    wait_for_all();

    unsigned never_absent = 0;
    for (size_t index = 0; index < CONTESTED_BATCHES; index++)
        for (size_t i = 0; i < BATCH_SIZE; i++)
            never_absent += !shared->told_absent[index][i];
    const double false_positives = params_of(of).fpr * CONTESTED_BATCHES * BATCH_SIZE;
    EXPECT(never_absent <= false_positives, "%u new keys were absent to nobody", never_absent);

    expect_sealed();
    if (never_absent == 0)
        expect_first_batches(of, CONTESTED_BATCHES);
    return 0;
}
