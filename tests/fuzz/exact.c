/* Builds an exact set, forges a copy, and does everything with it. Any call may report damage in a
 * file that fails verification, but none may crash or hang, even if the file changes under it. A
 * file that verifies agrees with its own listing. A merge never publishes one that does not. */
#include "exact_questions.h"
#include "immutable_checks.h"
#include "immutable_forgery.h"

#include <mmbits/foreign.h>
#include <unistd.h>

/* In memory, since every file that is published is synced. */
#define FOLDER_TEMPLATE "/dev/shm/mmbits-fuzz-XXXXXX"

#define MOST_INPUTS 4
/* Roaring takes a container for every 65,536 members of a range. */
#define MOST_EXPORTED ((uint64_t)1 << 26)

/* The files in that folder are named by these numbers. */
enum {
    ORIGINAL,
    OUTPUT,
    ROARING,
    FIRST_INPUT,
    FILES = FIRST_INPUT + MOST_INPUTS,
};

struct run {
    struct choices choices;
    char folder[sizeof FOLDER_TEMPLATE];
    struct exact_sample sample;
    struct forged_file forged;
    enum health health;
};

struct path {
    char text[sizeof FOLDER_TEMPLATE + 16];
};

static struct path path_of(const struct run *run, unsigned file)
{
    struct path path;
    snprintf(path.text, sizeof path.text, "%s/%u", run->folder, file);
    return path;
}

/* For a file that the library has written. */
static mmb_set *open_sound(const char *path)
{
    mmb_set *set;
    REQUIRE(mmb_open(path, NULL, &set, NULL) == MMB_OK);
    forbid_tail(set);
    health_of(set, CONSISTENT);
    return set;
}

static bool result_of(mmb_set_operation operation, bool a, bool b)
{
    switch (operation) {
    case MMB_UNION:
        return a || b;
    case MMB_INTERSECTION:
        return a && b;
    case MMB_DIFFERENCE:
        return a && !b;
    default:
        return a != b;
    }
}

static bool has(mmb_set *set, const struct asked_key *key)
{
    bool found;
    REQUIRE(mmb_has(set, (mmb_key){key->text, key->size}, &found, NULL) == MMB_OK);
    return found;
}

struct merge {
    mmb_set_operation operation;
    size_t count;
    const char *inputs[MOST_INPUTS];
    struct exact_sample samples[MOST_INPUTS];
};

static void compare_with_inputs(mmb_set *merged, const struct merge *merge)
{
    mmb_set *inputs[MOST_INPUTS] = {0};
    for (size_t i = 0; i < merge->count; i++)
        inputs[i] = open_sound(merge->inputs[i]);
    for (const struct exact_sample *sample = merge->samples; sample < merge->samples + merge->count;
         sample++) {
        for (size_t k = 0; k < sample->asked_count; k++) {
            bool expected = has(inputs[0], &sample->asked[k]);
            for (size_t i = 1; i < merge->count; i++)
                expected = result_of(merge->operation, expected, has(inputs[i], &sample->asked[k]));
            REQUIRE(has(merged, &sample->asked[k]) == expected);
        }
    }
    for (size_t i = 0; i < merge->count; i++)
        close_set(inputs[i]);
}

/* Alone, or at any place among other sets. */
static void merge_with_others(struct run *run)
{
    static struct merge merge;
    struct path paths[MOST_INPUTS];
    const uint8_t manner = choose_byte(&run->choices);
    merge.operation = MMB_UNION + manner % 4;
    merge.count = 1 + manner / 4U % MOST_INPUTS;
    const size_t place = manner / 16U % merge.count;
    for (size_t i = 0; i < merge.count; i++) {
        paths[i] = path_of(run, (unsigned)(FIRST_INPUT + i));
        merge.inputs[i] = i == place ? run->forged.path : paths[i].text;
        if (i == place)
            merge.samples[i] = run->sample;
        else
            exact_sample_build(&merge.samples[i], run->sample.rule, paths[i].text, &run->choices);
    }

    const struct path output = path_of(run, OUTPUT);
    const mmb_build_options options = fuzz_build_options();
    mmb_wide_count counts[MOST_INPUTS + 1];
    mmb_error err;
    mmb_status status =
        mmb_merge_wide_counts(merge.inputs, merge.count, merge.operation, &options, counts, &err);
    succeeded(status, &err, run->health);
    status = mmb_merge(output.text, merge.inputs, merge.count, merge.operation, &options, &err);
    if (!succeeded(status, &err, run->health))
        return;

    mmb_set *merged = open_sound(output.text);
    if (run->health == CONSISTENT) {
        mmb_wide_count count;
        REQUIRE(mmb_count_wide(merged, &count, NULL) == MMB_OK);
        REQUIRE(strcmp(count.digits, counts[merge.count].digits) == 0);
        compare_with_inputs(merged, &merge);
    }
    close_set(merged);
}

static int64_t read_file(void *file, void *bytes, size_t size)
{
    return (int64_t)fread(bytes, 1, size, file);
}

/* What is exported must import again, and from a file that verifies, to the same members. */
static void export_roaring(const struct run *run, mmb_set *set, bool is_wide)
{
    uint64_t count;
    if (mmb_count(set, &count, NULL) != MMB_OK || count > MOST_EXPORTED)
        return;
    const struct path roaring = path_of(run, ROARING);
    const struct path imported = path_of(run, OUTPUT);
    const mmb_build_options options = fuzz_build_options();
    mmb_error err;
    const mmb_status status = (is_wide ? mmb_export_roaring64 : mmb_export_roaring)(
        roaring.text, run->forged.path, &options, &err);
    if (status == MMB_ERR_RANGE || !succeeded(status, &err, run->health))
        return;

    const mmb_stream stream = {"input", read_file, fopen(roaring.text, "rbe")};
    REQUIRE(stream.context);
    REQUIRE(mmb_import_roaring_exact(imported.text, &stream, params_of(set).keys, &options, NULL) ==
            MMB_OK);
    REQUIRE(fclose(stream.context) == 0);
    const char *const both[] = {imported.text, run->forged.path};
    uint64_t counts[3];
    if (run->health == CONSISTENT)
        REQUIRE(mmb_merge_counts(both, 2, MMB_XOR, NULL, counts, NULL) == MMB_OK && counts[2] == 0);
}

/* Chunks are checked once, so these changes reach whatever reads them afterwards. */
static void change_while_open(struct run *run, mmb_set *set)
{
    const mmb_key_rule rule = params_of(set).keys;
    mmb_listing *listing;
    (void)mmb_listing_open(set, &listing, NULL);
    const bool has_more = listing && skim_listing(listing, rule, choose_byte(&run->choices) % 4);
    immutable_forgery_scribble(&run->forged, &run->choices);
    if (has_more)
        skim_listing(listing, rule, SIZE_MAX);
    mmb_listing_close(listing);
    ask_exact_set(set, MAYBE_DAMAGED, &run->sample);
    health_of(set, MAYBE_DAMAGED);
}

static void use_set(struct run *run, mmb_set *set, uint8_t manner)
{
    run->health = health_of_file(&run->forged);
    ask_exact_set(set, run->health, &run->sample);
    for (size_t i = 0; i < run->sample.asked_count && run->forged.sound; i++)
        REQUIRE(has(set, &run->sample.asked[i]) || !run->sample.asked[i].was_added);

    const mmb_key_rule rule = params_of(set).keys;
    if (manner & 2)
        check_dissection(&run->forged, run->health);
    if (manner & 4 && rule == run->sample.rule)
        merge_with_others(run);
    if (manner & 8 && has_numbers(rule))
        export_roaring(run, set, manner & 32);
    if (manner & 16)
        change_while_open(run, set);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct run run;
    run.choices = (struct choices){data, size};
    run.health = MAYBE_DAMAGED;
    memcpy(run.folder, FOLDER_TEMPLATE, sizeof run.folder);
    REQUIRE(mkdtemp(run.folder));
    const struct path original = path_of(&run, ORIGINAL);

    const mmb_key_rule rule = MMB_KEYS_TEXT + choose_byte(&run.choices) % MMB_KEYS_DOMAIN;
    const uint8_t manner = choose_byte(&run.choices);
    exact_sample_build(&run.sample, rule, original.text, &run.choices);
    run.forged = immutable_forgery_make(original.text, &run.choices);

    mmb_set *set = forged_file_read(&run.forged, manner);
    if (set) {
        forbid_tail(set);
        use_set(&run, set, manner);
        close_set(set);
    } else {
        check_dissection(&run.forged, run.health);
    }
    forged_file_free(&run.forged);
    for (unsigned file = 0; file < FILES; file++)
        (void)unlink(path_of(&run, file).text);
    REQUIRE(rmdir(run.folder) == 0);
    return 0;
}
