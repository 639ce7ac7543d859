/* What only static filters do: spills of hashes, and of the blocks that are solved from them. */
#include "calls.h"
#include "scenarios.h"

#include <unistd.h>

enum {
    BATCH = 1024,
};

/* The filter must have the integers below `distinct`, and at 32 bits no other will pass. */
static void check_filter(size_t distinct)
{
    mmb_set *set;
    uint64_t count;
    REQUIRE(verified_state(OTHER_PATH) == MMB_SEALED, "the filter is not sealed");
    MUST(open_with(OTHER_PATH, 0, &set));
    MUST(mmb_count(set, &count, &err));
    REQUIRE(count == distinct, "the filter lacks keys");
    for (size_t value = 0; value < distinct + BATCH; value++) {
        bool found;
        MUST(mmb_has_int(set, (int64_t)value, &found, &err));
        REQUIRE(found == (value < distinct), "the answer for %zu is wrong", value);
    }
    MUST(mmb_close(set, &err));
}

/* Adds the integers below `distinct` in turn. A build that succeeds must have lost nothing. */
static void build_and_ask(struct trial *trial, size_t total, size_t distinct)
{
    const mmb_params params = {
        .struct_size = sizeof params, .kind = MMB_STATIC, .keys = MMB_KEYS_INT, .fpr = 0x1p-32};
    const mmb_build_options options = {
        .struct_size = sizeof options, .memory = MMB_MIN_MEMORY, .threads = 1};
    mmb_builder *builder;
    if (!attempt(trial, mmb_build_start(OTHER_PATH, &params, &options, &builder, &err)))
        return;
    for (size_t done = 0; done < total && !trial->failed; done += BATCH) {
        int64_t values[BATCH];
        for (size_t i = 0; i < BATCH; i++)
            values[i] = (int64_t)((done + i) % distinct);
        attempt(trial, mmb_build_add_ints(builder, values, BATCH, &err));
    }

    const bool complete = !trial->failed;
    if (attempt(trial, mmb_build_finish(builder, &err))) {
        calls_set_hook(NULL);
        REQUIRE(complete, "a build finished though an add had failed");
        REQUIRE(trial->reads > 0, "the build did not spill");
        check_filter(distinct);
    }
    unlink(OTHER_PATH);
}

/* Two keys fill only two partitions, and so take few calls. */
static void spill_hashes(struct trial *trial)
{
    build_and_ask(trial, MMB_MIN_MEMORY / sizeof(uint64_t) / 4 * 3, 2);
}

/* Their blocks are more than a spool keeps in memory. */
static void spill_blocks(struct trial *trial)
{
    build_and_ask(trial, 66 * BATCH, 66 * BATCH);
}

const struct scenario static_scenarios[] = {
    {"spill-hashes", sealed_file, spill_hashes},
    {"spill-blocks", sealed_file, spill_blocks},
    {0},
};
