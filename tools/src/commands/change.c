/* add, remove and dedup, which differ only in what they do with each key. */
#include "commands/command.h"
#include "output/stdout.h"
#include "process/stop.h"
#include "sets/creation.h"
#include "sets/feed.h"
#include "sets/open.h"
#include "sets/writer.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <mmbits/change.h>
#include <mmbits/system.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#define LEAST_BULK_INPUT ((uint64_t)8 << 20)
/* Bytes of the filter for each byte of input, which leaves a few keys to each page. */
#define BULK_FILE_PER_INPUT 16

struct removal {
    bool skip_absent;
    bool skip_saturated;
};

static struct settings {
    struct input input;
    bool creates;
    struct creation creation; /* Its wait is also the writer's. */
    struct removal removal;
} settings;

/* NOLINTBEGIN(readability-non-const-parameter): struct action fixes the types. */
static mmb_status add_keys(void *set, const mmb_key *keys, size_t count, mmb_answer *answers,
                           mmb_error *error)
{
    (void)answers;
    return mmb_add_many(set, keys, count, error);
}

static mmb_status add_values(void *set, const int64_t *values, size_t count, mmb_answer *answers,
                             mmb_error *error)
{
    (void)answers;
    return mmb_add_ints(set, values, count, error);
}
/* NOLINTEND(readability-non-const-parameter) */

static mmb_status remove_keys(void *set, const mmb_key *keys, size_t count, mmb_answer *answers,
                              mmb_error *error)
{
    return (settings.removal.skip_absent ? mmb_discard_many : mmb_remove_many)(set, keys, count,
                                                                               answers, error);
}

static mmb_status remove_values(void *set, const int64_t *values, size_t count, mmb_answer *answers,
                                mmb_error *error)
{
    return (settings.removal.skip_absent ? mmb_discard_ints : mmb_remove_ints)(set, values, count,
                                                                               answers, error);
}

static mmb_status dedup_keys(void *set, const mmb_key *keys, size_t count, mmb_answer *answers,
                             mmb_error *error)
{
    return mmb_test_and_add_many(set, keys, count, answers, error);
}

static mmb_status dedup_values(void *set, const int64_t *values, size_t count, mmb_answer *answers,
                               mmb_error *error)
{
    return mmb_test_and_add_ints(set, values, count, answers, error);
}

static const struct action adding = {
    .on_keys = add_keys, .on_values = add_values, .takes_locks = true};
static const struct action removing = {
    .on_keys = remove_keys, .on_values = remove_values, .takes_locks = true, .answers = true};
static const struct action deduplicating = {.on_keys = dedup_keys,
                                            .on_values = dedup_values,
                                            .takes_locks = true,
                                            .answers = true,
                                            .prints_absent = true};

/* Tells where to resume, which matters because counting kinds count a key that is given again. */
static void report_early_end(const struct feed *feed, const char *path)
{
    bool removes = feed->action == &removing;
    uint64_t taken = feed->applied + feed->saturated;
    uint64_t count = feed->applied - (removes ? feed->absent : 0);

    if (stop_signal() == SIGPIPE)
        return;
    if (count == taken)
        notify("%s: stopped early; %" PRIu64 " key%s %s", path, count, count == 1 ? "" : "s",
               removes ? "came out" : "went in");
    else
        notify("%s: stopped early, after %" PRIu64 " key%s, of which %" PRIu64 " came out", path,
               taken, taken == 1 ? "" : "s", count);
}

static bool check_changeable(const struct action *action, const char *path, const mmb_traits *kind)
{
    if (action == &removing && kind->flags & MMB_TRAIT_ADDS && !(kind->flags & MMB_TRAIT_REMOVES))
        return complain("%s: keys cannot be removed from a %s; make it with --counting", path,
                        kind->noun);
    if (kind->flags & MMB_TRAIT_ADDS || !(kind->flags & MMB_TRAIT_SUBTRACTS))
        return true;
    return complain("%s: a %s never changes; %sput the keys in a set with 'mmbits build "
                    "--like %s -o KEYS.mmb', and run 'mmbits merge %s -o %s %s KEYS.mmb'",
                    path, kind->noun,
                    action == &deduplicating ? "print the new lines with 'mmbits filter -v', " : "",
                    path, action == &removing ? "--diff" : "--union", path, path);
}

/* A change to a huge page has all of it written. So those are for a filter that fits in memory, and
 * an input whose hashes would reach nearly every small page anyway. */
static bool suits_huge_pages(const char *path)
{
    const uint64_t input_size = settings.input.size;
    struct stat file;

    return input_size >= LEAST_BULK_INPUT && input_size != INPUT_SIZE_UNKNOWN &&
           stat(path, &file) == 0 &&
           (uint64_t)file.st_size <= MIN(input_size * BULK_FILE_PER_INPUT, mmb_memory_size() / 2);
}

/* A refusal should not wait for a lock. A file that does not open is left for the writer to report.
 */
static bool check_set(const struct action *action, const char *path, bool *in_bulk)
{
    mmb_set *set;

    if (mmb_open(path, NULL, &set, NULL) != MMB_OK)
        return true;
    const mmb_traits *kind = mmb_kind_traits(params_of(set).kind);
    const bool changeable = check_changeable(action, path, kind);
    *in_bulk = !(kind->flags & MMB_TRAIT_HAS_SPAN) && suits_huge_pages(path);
    mmb_close(set, NULL);
    return changeable;
}

static bool find_or_create(const struct action *action, const char *path)
{
    if (settings.creates)
        return create_missing_set(path, &settings.creation, &settings.input);
    if (settings.creation.from)
        return complain("--from needs --create");
    if (access(path, F_OK) != 0 && errno == ENOENT)
        return complain("%s: %s; make it first with 'mmbits create'%s", path, strerror(ENOENT),
                        action == &removing ? "" : ", or add --create");
    return true;
}

/* Follows the library's own advice on a set that is full, if it has any. */
static const char *fix_for_full(const char *path, mmb_kind kind)
{
    static char fix[2 * PATH_MAX];

    if (mmb_kind_has(kind, MMB_TRAIT_GROWS))
        return "";
    if (mmb_kind_has(kind, MMB_TRAIT_COUNTS))
        return NULL;
    snprintf(fix, sizeof fix, ": mmbits create %s --grow --from %s", path, path);
    return fix;
}

static int change(const struct action *action, struct words operands)
{
    const char *path = operands.items[0];
    struct writer writer;
    bool in_bulk = false;

    if (!input_prepare(&settings.input, (struct words){operands.items + 1, operands.count - 1}))
        return EXIT_TROUBLE;
    if (!find_or_create(action, path) || !check_set(action, path, &in_bulk) ||
        !writer_open(&writer, path, settings.creation.wait_milliseconds, in_bulk))
        return EXIT_TROUBLE;

    /* One thread applies nothing that follows a failure. */
    struct feed feed = {
        .input = &settings.input,
        .purpose = action == &deduplicating ? FOR_DEDUPLICATING : FOR_STORING,
        .action = action,
        .target = writer.set,
        .params = params_of(writer.set),
        .threads = 1,
        .skip_saturated = settings.removal.skip_saturated,
    };
    feed.fix_for_full = fix_for_full(path, feed.params.kind);
    bool suitable = params_agree(&settings.creation.params, writer.set, path) &&
                    input_suits(feed.input, path, feed.params.keys);
    bool complete = suitable && feed_input(&feed);

    if (!writer_close(&writer) || !suitable)
        return EXIT_TROUBLE;
    if (!complete)
        report_early_end(&feed, path);
    if (action == &removing && feed.absent)
        notify("%s: %" PRIu64 " %s not in the set", path, feed.absent,
               feed.absent == 1 ? "key was" : "keys were");
    if (feed.saturated)
        notify("%s: %" PRIu64 " %s saturated, and stayed in the set", path, feed.saturated,
               feed.saturated == 1 ? "key was" : "keys were");
    return complete ? EXIT_SUCCESS : EXIT_TROUBLE;
}

static int run_add(struct words operands)
{
    return change(&adding, operands);
}

static int run_remove(struct words operands)
{
    return change(&removing, operands);
}

static int run_dedup(struct words operands)
{
    if (chooses_several_fields(&settings.input.fields)) {
        complain("dedup needs one key to a line, so not --field all or several; choose one with "
                 "--field N");
        return EXIT_TROUBLE;
    }
    output_unbuffer();
    return change(&deduplicating, operands);
}

static const struct option_group creation_options = {
    "If FILE is missing",
    (const struct option_spec[]){
        {"create", 0, NULL, "make it first; by default, a filter that grows", read_flag,
         offsetof(struct settings, creates)},
        FROM_OPTION(offsetof(struct settings, creation.from)),
        {0},
    },
};

static const struct option_use options[] = {
    {&creation_options, 0},
    {&param_options, offsetof(struct settings, creation.params)},
    {&input_options, offsetof(struct settings, input)},
    {&writer_options, offsetof(struct settings, creation.wait_milliseconds)},
    {0},
};

static const struct option_group removal_options = {
    "Removal",
    (const struct option_spec[]){
        {"skip-absent", 0, NULL, "go on past keys that a counting filter lacks", read_flag,
         offsetof(struct removal, skip_absent)},
        {"skip-saturated", 0, NULL, "go on past values that a tally counts as 3+", read_flag,
         offsetof(struct removal, skip_saturated)},
        {0},
    },
};

static const struct option_use remove_options[] = {
    {&removal_options, offsetof(struct settings, removal)},
    {&input_options, offsetof(struct settings, input)},
    {&writer_options, offsetof(struct settings, creation.wait_milliseconds)},
    {0},
};

const struct command add_command = {
    .name = "add",
    .synopsis = "FILE [OPTION...] [INPUT...]",
    .summary = "add keys to a set in place",
    .description = "Add the keys in each INPUT, or in standard input, to FILE. Other processes\n"
                   "may read and change FILE meanwhile. After an error the keys before it stay.\n"
                   "Options for the set must agree with a FILE that exists.\n",
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .options = options,
    .settings = &settings,
    .run = run_add,
};

const struct command remove_command = {
    .name = "remove",
    .synopsis = "FILE [OPTION...] [INPUT...]",
    .summary = "remove keys from a bitmap, tally or counting filter",
    .description = "Undo one add of each key in each INPUT, or in standard input. It stops at a\n"
                   "key that a counting filter lacks, since removing keys that were never added\n"
                   "can make others go missing, and at a value that a tally counts as 3+.\n",
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .options = remove_options,
    .settings = &settings,
    .run = run_remove,
};

const struct command dedup_command = {
    .name = "dedup",
    .synopsis = "FILE [OPTION...] [INPUT...]",
    .summary = "print the input lines whose key is new to a set, and add them",
    .description =
        "Add the key of each input line to FILE, and print the line if the key was\n"
        "new. No key is printed twice, by this or any other dedup on FILE. A filter\n"
        "also drops a few new lines, at its false-positive rate. With --window, a key is\n"
        "new again once that time, or up to a quarter more, has passed since it was\n"
        "printed. Options for the set must agree with a FILE that exists.\n",
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .options = options,
    .settings = &settings,
    .run = run_dedup,
};
