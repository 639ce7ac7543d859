/* Usage: crash_snapshot SHAPE
 *
 * Takes snapshots of a file, and merges it with another, while writers add one key a call. */
#include "interrupt.h"
#include "processes.h"
#include "support.h"

#include <string.h>

#define OUTPUT_PATH "output.mmb"
#define OTHER_PATH "other.mmb"

enum {
    WRITERS = 3,
    LEAST_BUSY_MERGES = 6,
    MOST_ROUNDS = 200,
    OTHER_BATCH = 0,
};

static shape tested;

static struct {
    ledger promises;
    _Atomic bool over;
} * shared;

/* A pause has to outwait a writer that stumbles with a stripe in hand. */
static void keep_adding(unsigned number)
{
    mmb_set *set = open_set(MMB_OPEN_WRITE);
    stumble_often(number);
    while (!shared->over && add_next_batch(set, &shared->promises, add_singly))
        continue;
    close_set(set);
}

/* Returns whether the writers still had keys to add when the merge was over. */
static bool merge_and_check(size_t input_count)
{
    static ledger promised_before;
    /* Stages come and go during the merge, but the last batches before it stay in their window. */
    limit_clock(BATCHES_PER_WINDOW / 2);
    for (size_t i = 0; i < MOST_BATCHES; i++)
        promised_before.acknowledged[i] = shared->promises.acknowledged[i];

    mmb_build_options options = MMB_BUILD_OPTIONS_INIT;
    options.flags = MMB_BUILD_FORCE;
    options.wait.milliseconds = MMB_WAIT_FOREVER;
    MUST(mmb_merge(OUTPUT_PATH, (const char *[]){SET_PATH, OTHER_PATH}, input_count, MMB_UNION,
                   &options, &err));
    promised_before.claimed = shared->promises.claimed;
    promised_before.acknowledged[OTHER_BATCH] = input_count > 1;

    mmb_set *output;
    MUST(mmb_open(OUTPUT_PATH, NULL, &output, &err));
    EXPECT(expect_sound(output) == MMB_SEALED, "the output is not sealed");
    expect_keys_and_count(output, tested, &promised_before);
    close_set(output);
    release_clock();
    return promised_before.claimed < MOST_BATCHES;
}

static void play_round(unsigned *busy_merges)
{
    memset(shared, 0, sizeof *shared);
    shared->promises.claimed = OTHER_BATCH + 1;
    create_set(tested);
    spawn_many(keep_adding, WRITERS);
    while (*busy_merges < LEAST_BUSY_MERGES && shared->promises.claimed < MOST_BATCHES) {
        const unsigned under_way = shared->promises.claimed + WRITERS;
        while (shared->promises.claimed <= under_way && shared->promises.claimed < MOST_BATCHES) {
            expect_none_failed();
            nap();
        }
        *busy_merges += merge_and_check(has_stages(tested) ? 1 : 1 + *busy_merges % 2);
    }
    shared->over = true;
    wait_for_all();

    expect_sealed();
    mmb_set *set = open_set(0);
    expect_keys_and_count(set, tested, &shared->promises);
    close_set(set);
}

int main(int argc, char **argv)
{
    EXPECT(argc == 2, "usage: crash_snapshot SHAPE");
    tested = shape_named(argv[1]);
    shared = shared_memory(sizeof *shared);
    build_offline(OTHER_PATH, tested, OTHER_BATCH, 1);

    unsigned busy_merges = 0;
    for (int round = 0; busy_merges < LEAST_BUSY_MERGES; round++) {
        EXPECT(round < MOST_ROUNDS, "too few merges met a busy writer");
        play_round(&busy_merges);
    }
    return 0;
}
