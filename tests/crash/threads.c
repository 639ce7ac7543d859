/* Usage: crash_threads build|refresh|follow|batches|change|grow SHAPE
 *
 * Threads share a builder, a reader or a follower whose file is replaced, or a writer. */
#include "interrupt.h"
#include "layout.h"
#include "support.h"

#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

enum {
    THREADS = 4, /* For each job. */
    REPLACEMENTS = 5,
    GROWTH_STEP = 16, /* In batches. A bitmap gains a chunk with each step. */
    WARMING_BATCHES = 16,
    WATCHED_BATCHES = 128,
};

static shape tested;
static mmb_builder *builder;
static mmb_set *reader;
static mmb_follower *follower;
static _Atomic unsigned batches_published;
static _Atomic unsigned queries;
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

/* Queries, syncs and a key's first look read the payload without a lock while a writer stores to
 * it, by design. The state, the chunk table and the handle stay under watch. An exemption outlasts
 * its mapping, so `set` must be the only handle yet, and the last to close. */
static void exempt_payload(mmb_set *set)
{
    if (has_stages(tested))
        return;
    const stretch payload = mapped_payload(set);
    AnnotateBenignRaceSized(__FILE__, __LINE__, payload.start, payload.size, "payload");
}

/* A file with stages is mapped again as it grows, so there each mapping is exempted as it comes.
 * NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names. */
__typeof__(mmap) __real_mmap, __wrap_mmap;
void *__wrap_mmap(void *at, size_t size, int protection, int flags, int fd, off_t offset)
{
    char *bytes = __real_mmap(at, size, protection, flags, fd, offset);
    if (has_stages(tested) && bytes != MAP_FAILED && fd >= 0 && size > FIRST_STAGE_OFFSET)
        AnnotateBenignRaceSized(__FILE__, __LINE__, bytes + FIRST_STAGE_OFFSET,
                                size - FIRST_STAGE_OFFSET, "payload");
    return bytes;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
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
    const mmb_params params = params_of(tested);
    mmb_build_options options = MMB_BUILD_OPTIONS_INIT;
    options.threads = THREADS;
    MUST(mmb_build_start(SET_PATH, &params, &options, &builder, &err));
    join(start(feed_builder));
    MUST(mmb_build_finish(builder, &err));
    expect_first_batches(tested, MOST_BATCHES);
}

static void *keep_refreshing(void *unused)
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
    build_offline(SET_PATH, tested, MOST_BATCHES - 1, 1);
    reader = open_set(0);
    const team refreshers = start(keep_refreshing);
    for (unsigned batches = 1; batches <= REPLACEMENTS; batches++)
        build_offline(SET_PATH, tested, 0, batches);
    over = true;
    join(refreshers);
    close_set(reader);
}

/* Each file has one batch more than the one before it. */
static void *query_follower(void *unused)
{
    for (bool last = false; !last; nap()) {
        last = over;
        const unsigned newest = batches_published - 1;
        const batch asked = batch_at(newest);
        mmb_answer answers[BATCH_SIZE];
        MUST(mmb_follower_has_ints(follower, asked.keys, BATCH_SIZE, answers, &err));
        EXPECT(!memchr(answers, MMB_NO, sizeof answers), "a follower answered from an old file");

        /* The nap lets the follower move on while the file is on loan. */
        mmb_set *lent = mmb_follower_acquire(follower);
        nap();
        expect_batch(lent, newest);
        mmb_follower_release(lent);
        queries++;
    }
    return unused;
}

static bool follower_has_batch(unsigned index)
{
    mmb_set *lent = mmb_follower_acquire(follower);
    const bool found = count_found(lent, index) == BATCH_SIZE;
    mmb_follower_release(lent);
    return found;
}

static void fail_on_refusal(void *context, const mmb_error *why)
{
    (void)context;
    fail("a follower passed over a good file: %s", why->message);
}

static void test_following(void)
{
    mmb_follow_options options = MMB_FOLLOW_OPTIONS_INIT;
    options.interval_milliseconds = 1;
    options.report = fail_on_refusal;
    build_offline(SET_PATH, tested, 0, ++batches_published);
    MUST(mmb_follow(SET_PATH, &options, &follower, &err));

    const team askers = start(query_follower);
    for (unsigned newest = 1; newest <= REPLACEMENTS; newest++) {
        for (const unsigned enough = queries + THREADS; queries < enough;)
            nap();
        build_offline(SET_PATH, tested, 0, newest + 1);
        /* Every other file is left for the queries to notice. */
        if (newest % 2)
            mmb_follower_update(follower);
        else
            while (!follower_has_batch(newest))
                nap();
        batches_published++;
    }
    over = true;
    join(askers);
    mmb_follower_close(follower);
}

/* In calls that each fit one hold whatever the probes, since a key left over is first looked at. */
static void *add_in_holds(void *unused)
{
    const size_t keys_per_call = 16;
    for (unsigned index; (index = promises.claimed++) < WATCHED_BATCHES; nap()) {
        const batch added = batch_at(index);
        for (size_t i = 0; i < BATCH_SIZE; i += keys_per_call)
            MUST(mmb_add_ints(writer, added.keys + i, keys_per_call, &err));
    }
    return unused;
}

/* A batch touches chunks that the writer has changed before only within a hold. So here the payload
 * needs no exemption, and the stripes alone must order the stores. */
static void test_batches(void)
{
    create_set(tested);
    writer = open_set(MMB_OPEN_WRITE);
    /* Between them, these reach every chunk that the rest will. */
    while (promises.claimed < WARMING_BATCHES)
        add_next_batch(writer, &promises, add_batch);
    add_batch(writer, WATCHED_BATCHES);

    join(start(add_in_holds));
    close_set(writer);
    expect_first_batches(tested, WATCHED_BATCHES + 1);
}

static void *write_shared(void *unused)
{
    for (unsigned added = 1; add_next_batch(writer, &promises, add_either_way); added++) {
        if (added % 64 == 32)
            MUST(mmb_sync(writer, &err));
        /* A writer of its own keeps the stripes changing hands between slots too. */
        if (added % 64 == 0) {
            mmb_set *own = open_set(MMB_OPEN_WRITE);
            add_next_batch(own, &promises, add_either_way);
            close_set(own);
        }
    }
    return unused;
}

static void *keep_syncing(void *unused)
{
    do {
        MUST(mmb_sync(writer, &err));
        for (int i = 0; i < 4 * THREADS; i++)
            nap();
    } while (!over);
    return unused;
}

/* A key that is present is not counted again, so this must leave no mark on the file. In a window
 * filter it puts the keys back whenever they expire. */
static void *test_and_add_shared(void *unused)
{
    const batch present = batch_at(0);
    do {
        mmb_answer answers[BATCH_SIZE];
        bool found;
        MUST(mmb_test_and_add_ints(writer, present.keys, BATCH_SIZE, answers, &err));
        MUST(mmb_test_and_add_int(writer, present.keys[0], &found, &err));
        EXPECT((found && !memchr(answers, MMB_NO, sizeof answers)) || !is_within_window(0),
               "a key that was added is absent");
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
    create_set(tested);
    writer = open_set(MMB_OPEN_WRITE);
    exempt_payload(writer);
    reader = open_set(0);
    add_next_batch(writer, &promises, add_either_way);

    const team readers = start(read_shared);
    const team testers = start(test_and_add_shared);
    const team syncers = start(keep_syncing);
    join(start(write_shared));
    over = true;
    join(readers);
    join(testers);
    join(syncers);

    close_set(reader);
    close_set(writer);
    expect_sealed();
    expect_first_batches(tested, MOST_BATCHES);
}

/* What one thread learns of the file's length must not alarm another that is in mid-query. */
static void *query_newest_key(void *unused)
{
    stumble_often(queries++);
    do {
        const unsigned newest = batches_published - 1;
        const int64_t key = batch_at(newest).keys[BATCH_SIZE - 1];
        for (int i = 0; i < BATCH_SIZE; i++) {
            bool found;
            MUST(mmb_has_int(writer, key, &found, &err));
            EXPECT(found, "batch %u lost its last key", newest);
        }
    } while (!over);
    stop_interrupting();
    return unused;
}

static void test_growing(void)
{
    create_set(tested);
    writer = open_set(MMB_OPEN_WRITE);
    exempt_payload(writer);
    add_batch(writer, batches_published++);

    const team askers = start(query_newest_key);
    for (unsigned index = GROWTH_STEP; index < MOST_BATCHES; index += GROWTH_STEP) {
        add_batch(writer, index);
        batches_published = index + 1;
        nap();
    }
    over = true;
    join(askers);
    close_set(writer);
    expect_sealed();
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } tests[] = {{"build", test_building},   {"refresh", test_refreshing},
                 {"follow", test_following}, {"batches", test_batches},
                 {"change", test_changing},  {"grow", test_growing}};

    EXPECT(argc == 3, "usage: crash_threads build|refresh|follow|batches|change|grow SHAPE");
    tested = shape_named(argv[2]);
    for (size_t i = 0; i < sizeof tests / sizeof *tests; i++)
        if (strcmp(argv[1], tests[i].name) == 0) {
            tests[i].run();
            return 0;
        }
    fail("no test is named %s", argv[1]);
}
