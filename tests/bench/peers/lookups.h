/* Times lookups in an exact set, in batches and singly, and in a peer that has the same members.
 * The output is as that of queries.c. */
#ifndef MMBITS_BENCH_LOOKUPS_H
#define MMBITS_BENCH_LOOKUPS_H

#include "../bench.h"

#include <stdio.h>
#include <string.h>

enum {
    BATCH = 1024
};

/* The queries are either keys or values. */
struct lookups {
    mmb_set *set;
    const mmb_key *keys;
    const int64_t *values;
    size_t count;
};

typedef void asker(const struct lookups *lookups, mmb_answer *answers);

static inline void *allocate(size_t size)
{
    void *memory = malloc(size);
    if (!memory)
        err(2, "memory");
    return memory;
}

static inline void ask_in_batches(const struct lookups *lookups, mmb_answer *answers)
{
    mmb_set *set = lookups->set;
    mmb_error error;
    for (size_t at = 0; at < lookups->count; at += BATCH) {
        const size_t count = lookups->count - at < BATCH ? lookups->count - at : BATCH;
        check(lookups->keys ? mmb_has_many(set, lookups->keys + at, count, answers + at, &error)
                            : mmb_has_ints(set, lookups->values + at, count, answers + at, &error),
              &error);
    }
}

static inline void ask_singly(const struct lookups *lookups, mmb_answer *answers)
{
    const struct lookups own = *lookups;
    mmb_error error;
    for (size_t i = 0; i < own.count; i++) {
        bool found;
        check(own.keys ? mmb_has(own.set, own.keys[i], &found, &error)
                       : mmb_has_int(own.set, own.values[i], &found, &error),
              &error);
        answers[i] = found;
    }
}

/* The first round warms the caches. Every answer is compared with the peer's. */
static inline void race(const struct lookups *lookups, const char *peer, asker *ask_peer,
                        uint64_t rounds)
{
    const struct {
        const char *name;
        const char *measure;
        asker *ask;
    } contenders[] = {{peer, "single", ask_peer},
                      {"mmbits", "batch", ask_in_batches},
                      {"mmbits", "single", ask_singly}};
    const size_t count = lookups->count;
    mmb_answer *theirs = allocate(count);
    mmb_answer *ours = allocate(count);

    for (uint64_t round = 0; round <= rounds; round++) {
        for (size_t i = 0; i < sizeof contenders / sizeof *contenders; i++) {
            mmb_answer *answers = memset(i == 0 ? theirs : ours, MMB_INVALID, count);
            const double start = seconds_now();
            contenders[i].ask(lookups, answers);
            const double seconds = (seconds_now() - start) / (double)count;
            if (memcmp(answers, theirs, count) != 0)
                errx(2, "%s lookups disagree with %s", contenders[i].measure, peer);
            if (round > 0)
                printf("%s\t%s\t%g\n", contenders[i].name, contenders[i].measure, seconds);
        }
    }

    size_t members = 0;
    for (size_t i = 0; i < count; i++)
        members += theirs[i];
    if (members != count / 2)
        errx(2, "%zu of the %zu queries are members, and not half", members, count);
    free(theirs);
    free(ours);
}

#endif
