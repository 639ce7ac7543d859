/* What only exact sets do: spills of numbers and of strings, and the merging and listing of both.
 */
#include "calls.h"
#include "scenarios.h"

#include <mmbits/members.h>
#include <string.h>
#include <unistd.h>

#define THIRD_PATH "third.mmb"

enum {
    BATCH = 1024,
    REPEATS = 16,
    DISTINCT_STRINGS = 2,
};

static bool start(struct trial *trial, const char *path, mmb_key_rule rule, mmb_builder **builder)
{
    const mmb_params params = {.struct_size = sizeof params, .kind = MMB_EXACT, .keys = rule};
    const mmb_build_options options = {
        .struct_size = sizeof options, .memory = MMB_MIN_MEMORY, .threads = 1};
    return attempt(trial, mmb_build_start(path, &params, &options, builder, &err));
}

/* A build that succeeds must have lost nothing. */
static void finish(struct trial *trial, mmb_builder *builder, uint64_t expected)
{
    const bool complete = !trial->failed;
    if (attempt(trial, mmb_build_finish(builder, &err))) {
        calls_set_hook(NULL);
        REQUIRE(complete, "a build finished though an add had failed");
        REQUIRE(trial->reads > 0, "the build did not spill");
        mmb_set *set;
        uint64_t count;
        REQUIRE(verified_state(OTHER_PATH) == MMB_SEALED, "the set is not sealed");
        MUST(open_with(OTHER_PATH, 0, &set));
        MUST(mmb_count(set, &count, &err));
        MUST(mmb_close(set, &err));
        REQUIRE(count == expected, "the set lacks keys");
    }
    unlink(OTHER_PATH);
}

/* Each number comes many times, so that there are few to write, and yet more than a spool keeps in
 * memory. */
static void spill_numbers(struct trial *trial)
{
    const size_t total = MMB_MIN_MEMORY / sizeof(int64_t) / 2;
    int64_t values[BATCH];
    mmb_builder *builder;
    if (!start(trial, OTHER_PATH, MMB_KEYS_INT, &builder))
        return;
    for (size_t done = 0; done < total && !trial->failed; done += BATCH) {
        for (size_t i = 0; i < BATCH; i++)
            values[i] = (int64_t)((done + i) / REPEATS << 40);
        attempt(trial, mmb_build_add_ints(builder, values, BATCH, &err));
    }
    finish(trial, builder, total / REPEATS);
}

static void spill_strings(struct trial *trial)
{
    static char text[1 << 20];
    const size_t total = MMB_MIN_MEMORY / sizeof text;
    mmb_builder *builder;
    if (!start(trial, OTHER_PATH, MMB_KEYS_BYTES, &builder))
        return;
    for (size_t i = 0; i < total && !trial->failed; i++) {
        text[0] = (char)(i * DISTINCT_STRINGS / total);
        attempt(trial, mmb_build_add_many(builder, &(mmb_key){text, sizeof text}, 1, &err));
    }
    finish(trial, builder, DISTINCT_STRINGS);
}

static void build_blocks(struct trial *trial, const char *path, const char *ipv4, const char *ipv6)
{
    const mmb_key keys[] = {{ipv4, strlen(ipv4)}, {ipv6, strlen(ipv6)}};
    mmb_builder *builder;
    REQUIRE(start(trial, path, MMB_KEYS_IP, &builder), "%s", err.message);
    MUST(mmb_build_add_many(builder, keys, COUNT_OF(keys), &err));
    MUST(mmb_build_finish(builder, &err));
}

static void blocks_and_holes(struct trial *trial)
{
    sealed_file(trial);
    build_blocks(trial, OTHER_PATH, "192.0.2.0/24", "2001:db8::/32");
    build_blocks(trial, THIRD_PATH, "192.0.2.7", "2001:db8:7::/48");
}

static void list_blocks(struct trial *trial, mmb_set *set)
{
    mmb_listing *listing;
    mmb_wide_range ranges[5];
    size_t count;
    if (!attempt(trial, mmb_listing_open(set, &listing, &err)))
        return;
    if (attempt(trial, mmb_listing_next_ranges(listing, ranges, COUNT_OF(ranges), &count, &err)))
        REQUIRE(count == 4, "the difference has %zu ranges", count);
    mmb_listing_close(listing);
}

static void subtract_and_list(struct trial *trial)
{
    const char *const inputs[] = {OTHER_PATH, THIRD_PATH};
    mmb_set *set;
    if (attempt(trial, mmb_merge(OTHER_PATH, inputs, 2, MMB_DIFFERENCE, NULL, &err)) &&
        attempt(trial, open_with(OTHER_PATH, 0, &set))) {
        list_blocks(trial, set);
        attempt(trial, mmb_close(set, &err));
    }
    unlink(OTHER_PATH);
    unlink(THIRD_PATH);
}

const struct scenario exact_scenarios[] = {
    {"spill-numbers", sealed_file, spill_numbers},
    {"spill-strings", sealed_file, spill_strings},
    {"subtract-blocks", blocks_and_holes, subtract_and_list},
    {0},
};
