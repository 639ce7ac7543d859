/* Creates a filter, and times batches on it while it is live. Each round prints a line of seconds:
 *
 *     add      to add KEYS new keys, and to query them
 *     beside   to query KEYS keys beside a busy writer, and beside a stopped one; then the keys
 * that the writer added meanwhile
 *
 * A mapping's pages stay warm only within a process, so the rounds are run here. */
#include "bench.h"

#include <inttypes.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    BATCH = 4096
};

typedef struct job {
    const char *path;
    bool as_ints; /* Otherwise a key is the eight bytes of its number. */
    uint64_t capacity;
    uint64_t keys; /* In a round: a multiple of BATCH. */
    uint64_t rounds;
} job;

static int64_t values[BATCH];
static mmb_key keys[BATCH];

static void fill_batch(uint64_t first)
{
    for (size_t i = 0; i < BATCH; i++) {
        values[i] = (int64_t)(first + i);
        keys[i] = (mmb_key){&values[i], sizeof values[i]};
    }
}

static void add_batch(const job *j, mmb_set *set)
{
    mmb_error error;
    check(j->as_ints ? mmb_add_ints(set, values, BATCH, &error)
                     : mmb_add_many(set, keys, BATCH, &error),
          &error);
}

static void query_batch(const job *j, mmb_set *set)
{
    mmb_answer answers[BATCH];
    mmb_error error;
    check(j->as_ints ? mmb_has_ints(set, values, BATCH, answers, &error)
                     : mmb_has_many(set, keys, BATCH, answers, &error),
          &error);
    if (memchr(answers, MMB_NO, BATCH))
        errx(2, "a key that was added is missing");
}

/* Making the keys is left out, since it would draw every ratio towards 1. */
static double time_batches(const job *j, mmb_set *set, void (*act)(const job *, mmb_set *),
                           uint64_t first)
{
    double seconds = 0;
    for (uint64_t done = 0; done < j->keys; done += BATCH) {
        fill_batch(first + done);
        const double start = seconds_now();
        act(j, set);
        seconds += seconds_now() - start;
    }
    return seconds;
}

/* The first round's worth of keys writes to every page. */
static mmb_set *open_warm_writer(const job *j)
{
    mmb_set *set = open_set(j->path, MMB_OPEN_WRITE | MMB_OPEN_BULK);
    time_batches(j, set, add_batch, 0);
    return set;
}

static void compare_adds_with_queries(const job *j)
{
    mmb_set *set = open_warm_writer(j);
    time_batches(j, set, query_batch, 0);
    for (uint64_t round = 1; round <= j->rounds; round++) {
        const double adding = time_batches(j, set, add_batch, round * j->keys);
        printf("%.9f %.9f\n", adding, time_batches(j, set, query_batch, round * j->keys));
    }
    close_set(set);
}

typedef struct progress {
    _Atomic uint64_t added;
    atomic_bool finished;
} progress;

/* Its keys are new unless it gets through the whole capacity. */
static void write_until_finished(const job *j, progress *shared)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    mmb_set *set = open_warm_writer(j);
    raise(SIGSTOP);
    for (; !shared->finished; shared->added += BATCH) {
        fill_batch((j->keys + shared->added) % (j->capacity - BATCH));
        add_batch(j, set);
    }
    close_set(set);
}

static void await_stop(pid_t writer)
{
    int status = 0;
    if (waitpid(writer, &status, WUNTRACED) != writer || !WIFSTOPPED(status))
        errx(2, "the writer ended early");
}

static void read_beside_a_writer(const job *j)
{
    progress *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    const pid_t writer = shared == MAP_FAILED ? -1 : fork();
    if (writer < 0)
        err(2, "cannot start the writer");
    if (writer == 0) {
        write_until_finished(j, shared);
        _exit(0);
    }
    await_stop(writer);

    mmb_set *set = open_set(j->path, MMB_OPEN_BULK);
    time_batches(j, set, query_batch, 0);
    for (uint64_t round = 0; round < j->rounds; round++) {
        const uint64_t before = shared->added;
        kill(writer, SIGCONT);
        const double beside = time_batches(j, set, query_batch, 0);
        kill(writer, SIGSTOP);
        await_stop(writer);
        printf("%.9f %.9f %" PRIu64 "\n", beside, time_batches(j, set, query_batch, 0),
               shared->added - before);
    }
    close_set(set);

    int status = 0;
    shared->finished = true;
    kill(writer, SIGCONT);
    if (waitpid(writer, &status, 0) != writer || status != 0)
        errx(2, "the writer failed");
}

int main(int argc, char **argv)
{
    if (argc != 7)
        errx(2, "usage: bench_live add|beside int|bytes FILE CAPACITY KEYS ROUNDS");
    const job j = {argv[3], strcmp(argv[2], "int") == 0, parse_number(argv[4]),
                   parse_number(argv[5]), parse_number(argv[6])};
    if (j.keys == 0 || j.keys % BATCH != 0 || j.capacity <= j.keys)
        errx(2, "KEYS must be a multiple of %d, and less than CAPACITY", BATCH);

    mmb_params params = MMB_PARAMS_INIT;
    params.keys = j.as_ints ? MMB_KEYS_INT : MMB_KEYS_BYTES;
    params.capacity = j.capacity;
    mmb_error error;
    check(mmb_create(j.path, &params, &error), &error);
    if (strcmp(argv[1], "add") == 0)
        compare_adds_with_queries(&j);
    else
        read_beside_a_writer(&j);
    return 0;
}
