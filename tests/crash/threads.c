/* Usage: crash_threads KIND
 *
 * Threads share a builder, then a reader while its file is replaced, then a writer. */
#include "support.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    THREADS = 4, /* For each job. */
    REPLACEMENTS = 5,
};

static mmb_kind kind;
static mmb_builder *builder;
static mmb_set *reader;
static mmb_set *writer;
static ledger promises;
static _Atomic bool over;

typedef struct team {
    pthread_t threads[THREADS];
} team;

static team start(void *(*job)(void *))
{
    team started;
    for (size_t i = 0; i < THREADS; i++)
        EXPECT(pthread_create(&started.threads[i], NULL, job, NULL) == 0, "cannot start a thread");
    return started;
}

static void join(team started)
{
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(started.threads[i], NULL);
}

#ifdef WITH_THREAD_SANITIZER
void AnnotateBenignRaceSized(const char *file, int line, const volatile void *memory, size_t size,
                             const char *description);

/* As format-spec/file.md lays it out. */
static uint64_t payload_offset(mmb_set *set)
{
    static const uint64_t cell_bits[] = {
        [MMB_BLOOM] = 1, [MMB_BITMAP] = 1, [MMB_COUNTING] = 4, [MMB_TALLY] = 2};
    mmb_info info = MMB_INFO_INIT;
    MUST(mmb_get_info(set, &info, &err));
    const uint64_t chunks = (info.bits * cell_bits[kind] / 8 + 65535) / 65536;
    return (1024 + 8 * chunks + 4095) / 4096 * 4096;
}

/* Queries read the payload without a lock while a writer stores to it, by design. The state, the
 * chunk table and the handle stay under watch. An exemption outlasts its mapping, so `set` must be
 * the only handle yet, and the last to close. */
static void exempt_payload(mmb_set *set)
{
    const uint64_t payload = payload_offset(set);
    FILE *maps = fopen("/proc/self/maps", "r");
    EXPECT(maps, "cannot read the memory map");
    for (char line[8192]; fgets(line, sizeof line, maps);) {
        if (!strstr(line, "/" SET_PATH))
            continue;
        char *rest;
        const uint64_t begin = strtoull(line, &rest, 16);
        const uint64_t end = strtoull(rest + 1, &rest, 16);
        const uint64_t offset = strtoull(rest + strlen(" rw-s "), NULL, 16);
        const uint64_t first = begin + (offset < payload ? payload - offset : 0);
        if (first < end)
            AnnotateBenignRaceSized(__FILE__, __LINE__, (void *)first, end - first, "payload");
    }
    fclose(maps);
}
#else
static void exempt_payload(mmb_set *set)
{
    (void)set;
}
#endif

static void *feed_builder(void *unused)
{
    for (unsigned index; (index = promises.claimed++) < MOST_BATCHES;) {
        const batch added = batch_at(index);
        MUST(mmb_build_add_ints(builder, added.keys, BATCH_SIZE, &err));
    }
    return unused;
}

static void test_building(void)
{
    const mmb_params params = params_of(kind);
    mmb_build_options options = MMB_BUILD_OPTIONS_INIT;
    options.threads = THREADS;
    MUST(mmb_build_start(SET_PATH, &params, &options, &builder, &err));
    join(start(feed_builder));
    MUST(mmb_build_finish(builder, &err));
    expect_offline_bytes(kind, MOST_BATCHES);
}

static void *follow_replacements(void *unused)
{
    for (bool last = false; !last; nap()) {
        last = over;
        mmb_set *fresh;
        MUST(mmb_refresh(reader, &fresh, &err));
        EXPECT(fresh || !last, "a refresh missed the replacement");
        if (fresh)
            expect_batch(fresh, 0);
        close_set(fresh);
        expect_batch(reader, MOST_BATCHES - 1);
    }
    return unused;
}

static void test_refreshing(void)
{
    reader = open_set(0);
    const team followers = start(follow_replacements);
    for (unsigned batches = 1; batches <= REPLACEMENTS; batches++)
        build_offline(SET_PATH, kind, 0, batches);
    over = true;
    join(followers);
    close_set(reader);
}

static void *write_shared(void *unused)
{
    for (unsigned added = 1; add_next_batch(writer, &promises); added++) {
        if (added % 16 == 0)
            MUST(mmb_sync(writer, &err));
        /* A writer of its own keeps the turn changing hands between descriptors too. */
        if (added % 64 == 0) {
            mmb_set *own = open_set(MMB_OPEN_WRITE);
            add_next_batch(own, &promises);
            close_set(own);
        }
    }
    return unused;
}

/* A key that is present is not counted again, so this must leave no mark on the file. */
static void *test_and_add_shared(void *unused)
{
    const batch present = batch_at(0);
    do {
        mmb_answer answers[BATCH_SIZE];
        MUST(mmb_test_and_add_ints(writer, present.keys, BATCH_SIZE, answers, &err));
        EXPECT(!memchr(answers, MMB_NO, sizeof answers), "a key that was added is absent");
        nap();
    } while (!over);
    return unused;
}

static void *read_shared(void *unused)
{
    unsigned looks = 0;
    do {
        mmb_set *set = looks % 2 ? reader : writer;
        mmb_info info = MMB_INFO_INIT;
        MUST(mmb_get_info(set, &info, &err));
        EXPECT(info.state == MMB_LIVE, "a file with a writer is %s", mmb_state_name(info.state));
        expect_acknowledged(set, &promises, THREADS);
        if (looks++ % 64 < 2)
            expect_sound(set);
        nap();
    } while (!over);
    return unused;
}

static void test_changing(void)
{
    promises.claimed = 0;
    over = false;
    create_set(kind);
    writer = open_set(MMB_OPEN_WRITE);
    exempt_payload(writer);
    reader = open_set(0);
    add_next_batch(writer, &promises);

    const team readers = start(read_shared);
    const team testers = start(test_and_add_shared);
    join(start(write_shared));
    over = true;
    join(readers);
    join(testers);

    close_set(reader);
    close_set(writer);
    expect_sealed();
    expect_offline_bytes(kind, MOST_BATCHES);
}

int main(int argc, char **argv)
{
    EXPECT(argc == 2, "usage: crash_threads KIND");
    kind = kind_named(argv[1]);
    test_building();
    test_refreshing();
    test_changing();
    return 0;
}
