/* Times processes that share one warm filter. It uses only calls that 0.1.0 had, so that the same
 * program can be run on that library.
 *
 *     add     each process adds KEYS keys of its own, BATCH to a call
 *     query   each process adds them, and is then timed as it asks for them
 *     sync    as add, beside a thread of the first process that syncs the file over and over
 *
 * It prints the seconds from the common start to the last finish, and those of the longest call.
 * Single calls are too short to time one by one, except beside a sync. */
#include "bench.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MOST_PROCESSES = 64,
    MOST_BATCH = 4096,
    SHORTEST_KEY = 20,
    LONGEST_KEY = 59,
    WARMING_KEYS_PER_PAGE = 16,
};

static struct {
    const char *mode;
    const char *path;
    uint64_t processes;
    uint64_t batch;
    uint64_t keys;
} job;

static struct {
    pthread_barrier_t barrier;
    struct timing {
        double start;
        double end;
        double longest;
    } timings[MOST_PROCESSES];
} * shared;

/* Printable keys of varied length, in memory that is never freed. No two streams share one. */
static mmb_key *make_keys(uint64_t stream, size_t count)
{
    mmb_key *keys = malloc(count * sizeof *keys);
    char *text = malloc(count * LONGEST_KEY + 1);
    if (!keys || !text)
        errx(2, "out of memory");
    for (size_t i = 0; i < count; i++) {
        const uint64_t number = (stream << 40 | i) * 0x9E3779B97F4A7C15U;
        const size_t size = SHORTEST_KEY + (number >> 32) % (LONGEST_KEY - SHORTEST_KEY + 1);
        memset(text, '/', size);
        for (size_t digit = 0; digit < 16; digit++)
            text[digit] = (char)('a' + (number >> 4 * digit & 15));
        keys[i] = (mmb_key){text, size};
        text += size;
    }
    return keys;
}

static void call(mmb_set *set, bool asking, const mmb_key *keys, size_t count)
{
    mmb_answer answers[MOST_BATCH];
    bool found = true;
    mmb_error error;
    if (!asking) {
        check(count == 1 ? mmb_add(set, *keys, &error) : mmb_add_many(set, keys, count, &error),
              &error);
    } else if (count == 1) {
        check(mmb_has(set, *keys, &found, &error), &error);
    } else {
        check(mmb_has_many(set, keys, count, answers, &error), &error);
        found = !memchr(answers, MMB_NO, count);
    }
    if (!found)
        errx(2, "a key that was added is missing");
}

static struct timing time_calls(mmb_set *set, bool asking, const mmb_key *keys, size_t count,
                                size_t batch, bool times_each)
{
    struct timing timing = {.start = seconds_now()};
    double last = timing.start;
    for (size_t at = 0; at < count; at += batch) {
        call(set, asking, keys + at, count - at < batch ? count - at : batch);
        if (times_each) {
            const double now = seconds_now();
            timing.longest = now - last > timing.longest ? now - last : timing.longest;
            last = now;
        }
    }
    timing.end = seconds_now();
    return timing;
}

static atomic_bool finished;

static void *keep_syncing(void *set)
{
    mmb_error error;
    while (!finished)
        check(mmb_sync(set, &error), &error);
    return NULL;
}

static void play(uint64_t number)
{
    const bool asking = strcmp(job.mode, "query") == 0;
    const bool syncing = strcmp(job.mode, "sync") == 0;
    const mmb_key *keys = make_keys(2 * number, job.keys);
    mmb_set *set = open_set(job.path, MMB_OPEN_WRITE);
    mmb_info info = MMB_INFO_INIT;
    mmb_error error;
    check(mmb_get_info(set, &info, &error), &error);

    /* A page is warm only in a process that has written to it. */
    const size_t warming = info.file_size / 4096 * WARMING_KEYS_PER_PAGE;
    time_calls(set, false, make_keys(2 * number + 1, warming), warming, MOST_BATCH, false);
    if (asking) {
        time_calls(set, false, keys, job.keys, MOST_BATCH, false);
        close_set(set);
        set = open_set(job.path, MMB_OPEN_BULK);
        time_calls(set, true, keys, job.keys, job.batch, false);
    }

    pthread_t syncer;
    pthread_barrier_wait(&shared->barrier);
    if (syncing && number == 0 && pthread_create(&syncer, NULL, keep_syncing, set) != 0)
        errx(2, "cannot start a thread");
    shared->timings[number] =
        time_calls(set, asking, keys, job.keys, job.batch, syncing || job.batch > 1);
    finished = true;
    if (syncing && number == 0)
        pthread_join(syncer, NULL);
    pthread_barrier_wait(&shared->barrier);

    time_calls(set, true, keys, job.keys, MOST_BATCH, false);
    close_set(set);
}

static void run_processes(void)
{
    pthread_barrierattr_t attributes;
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        err(2, "cannot share memory");
    pthread_barrierattr_init(&attributes);
    pthread_barrierattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_barrier_init(&shared->barrier, &attributes, (unsigned)job.processes);

    for (uint64_t number = 0; number < job.processes; number++) {
        const pid_t child = fork();
        if (child < 0)
            err(2, "cannot fork");
        if (child == 0) {
            prctl(PR_SET_PDEATHSIG, SIGKILL);
            play(number);
            _exit(0);
        }
    }
    for (int status; wait(&status) > 0;)
        if (status != 0)
            errx(2, "a process failed");
}

int main(int argc, char **argv)
{
    if (argc != 6)
        errx(2, "usage: bench_shared add|query|sync FILE PROCESSES BATCH KEYS");
    job.mode = argv[1];
    job.path = argv[2];
    job.processes = parse_number(argv[3]);
    job.batch = parse_number(argv[4]);
    job.keys = parse_number(argv[5]);
    if (job.processes - 1 >= MOST_PROCESSES || job.batch - 1 >= MOST_BATCH || job.keys == 0)
        errx(2, "it takes 1 to %d processes, and batches of 1 to %d", MOST_PROCESSES, MOST_BATCH);
    run_processes();

    struct timing whole = shared->timings[0];
    for (const struct timing *each = shared->timings; each < shared->timings + job.processes;
         each++) {
        whole.start = each->start < whole.start ? each->start : whole.start;
        whole.end = each->end > whole.end ? each->end : whole.end;
        whole.longest = each->longest > whole.longest ? each->longest : whole.longest;
    }
    printf("%.9f %.9f\n", whole.end - whole.start, whole.longest);
    return 0;
}
