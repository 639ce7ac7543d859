#include "scenarios.h"

#include "calls.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum {
    /* Enough hashes of NEW_KEYS to overflow the smallest memory budget. */
    REPEATS_TO_SPILL = 1 << 16,
    MOST_READS_WITHOUT_SPILL = 8,
};

bool has_failed(const struct trial *trial, const char *call)
{
    return trial->failed_call && strcmp(trial->failed_call, call) == 0 && trial->fault != EINTR;
}

bool attempt(struct trial *trial, mmb_status status)
{
    const bool ok = succeeded(status);
    trial->failed |= !ok;
    return ok;
}

bool attempt_open(struct trial *trial, uint32_t flags, mmb_set **set)
{
    const bool ok = attempt(trial, open_with(PATH, flags, set));
    REQUIRE(ok == (*set != NULL), "the handle does not agree with the status");
    return ok;
}

static void make_file(const char *path, mmb_kind kind, key_mask keys)
{
    const mmb_params params = small_params(kind);
    MUST(build_keys(path, &params, keys, 1));
}

static void no_file(struct trial *trial)
{
    trial->may_be_absent = true;
}

void sealed_file(struct trial *trial)
{
    make_file(PATH, trial->kind, OLD_KEYS);
    trial->keys = trial->former = OLD_KEYS;
}

static void sealed_file_without_tmpfile(struct trial *trial)
{
    calls_refuse_unnamed_files = true;
    sealed_file(trial);
}

void two_files(struct trial *trial)
{
    sealed_file(trial);
    make_file(OTHER_PATH, trial->kind, NEW_KEYS);
}

static void file_and_counting_filter(struct trial *trial)
{
    sealed_file(trial);
    make_file(OTHER_PATH, MMB_COUNTING, NEW_KEYS);
}

static void create(struct trial *trial)
{
    const mmb_params params = small_params(trial->kind);
    attempt(trial, mmb_create(PATH, &params, &err));
}

static void build(struct trial *trial)
{
    const mmb_params params = small_params(trial->kind);
    trial->keys = NEW_KEYS;
    attempt(trial, build_keys(PATH, &params, NEW_KEYS, 1));
}

static void build_with_spill(struct trial *trial)
{
    mmb_params params = small_params(trial->kind);
    params.capacity = 0;
    trial->keys = NEW_KEYS;
    attempt(trial, build_keys(PATH, &params, NEW_KEYS, REPEATS_TO_SPILL));
    REQUIRE(trial->failed || trial->reads > MOST_READS_WITHOUT_SPILL, "the build did not spill");
}

static void flatten(struct trial *trial)
{
    trial->keys = NEW_KEYS;
    attempt(trial, mmb_flatten(PATH, OTHER_PATH, NULL, &err));
    unlink(OTHER_PATH);
}

static void merge(struct trial *trial)
{
    const char *const inputs[] = {PATH, OTHER_PATH};
    trial->keys = OLD_KEYS | NEW_KEYS;
    attempt(trial, mmb_merge(PATH, inputs, COUNT_OF(inputs), MMB_UNION, NULL, &err));
    unlink(OTHER_PATH);
}

static bool sum_counts(void *context, const mmb_counted *part)
{
    for (size_t i = 0; i < part->count; i++)
        *(uint64_t *)context += part->counts[i];
    return true;
}

/* Long keys overflow the smallest budget in few calls. An answer must be whole, or an error. */
static void count_with_spill(struct trial *trial)
{
    static char text[1 << 18];
    const uint64_t total = 80;
    mmb_counter_options options = MMB_COUNTER_OPTIONS_INIT;
    options.flags = MMB_COUNTER_COUNTS;
    options.keys = MMB_KEYS_BYTES;
    options.memory = 16 << 20;
    options.temp_dir = ".";
    options.threads = 1;
    mmb_counter *counter;
    if (!attempt(trial, mmb_counter_new(&options, &counter, &err)))
        return;

    for (uint64_t i = 0; i < total && !trial->failed; i++) {
        memcpy(text, &i, sizeof i);
        attempt(trial, mmb_counter_add_many(counter, 0, &(mmb_key){text, sizeof text}, 1, &err));
    }
    uint64_t counted = 0;
    if (attempt(trial, mmb_counter_finish(counter, sum_counts, &counted, &err))) {
        REQUIRE(counted == total, "the answer lacks keys");
        REQUIRE(mmb_counter_spilled(counter) > 0, "the count did not spill");
    }
    mmb_counter_free(counter);
}

static bool count_answers(void *context, const mmb_counted *part)
{
    *(uint64_t *)context += part->count;
    return true;
}

/* A failure to index the first side must not pass for an empty intersection. */
static void intersect_in_memory(struct trial *trial)
{
    const mmb_key keys[] = {{"a", 1}, {"b", 1}, {"c", 1}};
    mmb_counter_options options = MMB_COUNTER_OPTIONS_INIT;
    options.question = MMB_ASK_SETS;
    options.operation = MMB_INTERSECTION;
    options.threads = 1;
    mmb_counter *counter;
    if (!attempt(trial, mmb_counter_new(&options, &counter, &err)))
        return;

    attempt(trial, mmb_counter_add_many(counter, 0, keys, 2, &err));
    attempt(trial, mmb_counter_end_first_side(counter, &err));
    attempt(trial, mmb_counter_add_many(counter, 1, keys + 1, 2, &err));
    uint64_t common = 0;
    if (attempt(trial, mmb_counter_finish(counter, count_answers, &common, &err)))
        REQUIRE(common == 1, "the intersection is wrong");
    mmb_counter_free(counter);
}

/* An error must not be remembered as an answer, so it asks twice. */
static void ask(struct trial *trial, mmb_set *set, key_mask expected)
{
    for (int round = 0; round < 2; round++) {
        key_mask keys;
        if (attempt(trial, find_keys(set, trial->kind, &keys)))
            REQUIRE(keys == expected, "a query gave a wrong answer");
    }
}

static void query(struct trial *trial)
{
    mmb_set *set;
    if (!attempt_open(trial, 0, &set))
        return;

    const uint64_t members = (uint64_t)__builtin_popcountll(trial->keys);
    uint64_t count;
    if (mmb_kind_has(trial->kind, MMB_TRAIT_LISTS) &&
        attempt(trial, mmb_count_range(set, (mmb_range)MMB_ALL_VALUES, &count, &err)))
        REQUIRE(count == members, "the count of a range is wrong");
    ask(trial, set, trial->keys);

    mmb_info info = MMB_INFO_INIT;
    if (attempt(trial, mmb_get_info(set, &info, &err)))
        REQUIRE(info.count == members && info.state != MMB_LIVE, "the facts are wrong");
    attempt(trial, mmb_close(set, &err));
}

static void verify(struct trial *trial)
{
    mmb_set *set;
    mmb_state state;
    if (!attempt_open(trial, MMB_OPEN_BULK, &set))
        return;
    if (attempt(trial, mmb_verify(set, NULL, NULL, &state, &err)))
        REQUIRE(state == MMB_SEALED, "the state is wrong");
    attempt(trial, mmb_close(set, &err));
}

static void refresh(struct trial *trial)
{
    mmb_set *set;
    mmb_set *fresh;
    const bool opened = attempt_open(trial, 0, &set);
    if (opened) {
        attempt(trial, mmb_refresh(set, &fresh, &err));
        REQUIRE(!fresh, "followed a replacement that there never was");
    }
    REQUIRE(rename(OTHER_PATH, PATH) == 0, "cannot rename");
    trial->keys = trial->former = NEW_KEYS;
    if (!opened)
        return;

    const bool followed = attempt(trial, mmb_refresh(set, &fresh, &err));
    REQUIRE(followed == (fresh != NULL), "the handle does not agree with the status");
    if (followed)
        ask(trial, fresh, NEW_KEYS);
    ask(trial, set, OLD_KEYS);
    attempt(trial, mmb_close(fresh, &err));
    attempt(trial, mmb_close(set, &err));
}

static const struct scenario set_scenarios[] = {
    {"create", no_file, create},
    {"build", no_file, build},
    {"rebuild", sealed_file, build},
    {"rebuild-without-tmpfile", sealed_file_without_tmpfile, build},
    {"spill", sealed_file, build_with_spill},
    {"query", sealed_file, query},
    {"query-after-reboot", rebooted_file, query},
    {"verify", sealed_file, verify},
    {"flatten", file_and_counting_filter, flatten},
    {"merge", two_files, merge},
    {"count", sealed_file, count_with_spill},
    {"intersect", sealed_file, intersect_in_memory},
    {"refresh", two_files, refresh},
    {0},
};

const struct scenario *scenario_named(const char *name)
{
    static const struct scenario *const tables[] = {
        set_scenarios,  writer_scenarios, follower_scenarios, foreign_scenarios,
        ring_scenarios, exact_scenarios,  static_scenarios,   NULL};
    for (size_t i = 0; tables[i]; i++)
        for (const struct scenario *scenario = tables[i]; scenario->name; scenario++)
            if (strcmp(scenario->name, name) == 0)
                return scenario;
    fail("no scenario is named %s", name);
}
