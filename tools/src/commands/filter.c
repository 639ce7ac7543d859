#include "commands/command.h"
#include "filter/set_union.h"
#include "filter/which.h"
#include "input/reader.h"
#include "options/params.h"
#include "options/resources.h"
#include "output/stdout.h"
#include "sets/open.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <string.h>

/* Up to this many bytes of input, reading only the pages that are asked for is quicker. */
#define FEW_QUERIES_SIZE ((uint64_t)64 << 10)

static struct settings {
    struct words sets;
    bool which;
    bool invert;
    bool count;
    mmb_key_rule keys;
    uint64_t threads;
    struct input input;
} settings;

struct filter {
    struct set_list list;
    struct set_union sets;
    _Atomic uint64_t selected;
    atomic_bool checks_for_integers; /* Until the first keys have been seen. */
};

/* The answers that a line's keys have had, as a set of bits. */
enum {
    SAW_YES = 1 << MMB_YES,
    SAW_INVALID = 1 << MMB_INVALID,
};

/* A key that is well formed, and yet refused, is the one that was meant: a digest of another length
 * than the set's. Failing that, the last. */
static const mmb_key *key_to_blame(mmb_key_rule rule, const mmb_key *key, const mmb_key *last)
{
    while (key < last && mmb_check_key(rule, *key, NULL) != MMB_OK)
        key++;
    return key;
}

/* The batch's error may be about a key of a valid line, so this one is asked again for its own. */
static void reject_line(struct follower *follower, struct work *work, const struct line *line,
                        const mmb_key *first, const mmb_key *last)
{
    mmb_error error;
    mmb_answer answer;

    error.message[0] = '\0';
    if (work_wants_cause(work, line->index))
        (void)follower_has_many(follower, key_to_blame(follower->params.keys, first, last), 1,
                                &answer, &error);
    work_reject_line(work, line, error.message, NULL);
}

/* Whether each line has one valid key, so that the answers are those of the lines. */
static bool has_answer_for_each_line(const struct batch *batch, const mmb_answer *answers)
{
    const size_t count = batch->line_count;
    bool differs = count == 0 || count != batch->key_count;

    for (size_t i = 0; i < count; i++)
        differs |= batch->lines[i].key_end != i + 1;
    return !differs && !batch->lines[count - 1].continues && !memchr(answers, MMB_INVALID, count);
}

/* Which lines are chosen is unpredictable, so they are picked out with no branch. */
static uint64_t select_plain_lines(struct work *work, const struct batch *batch,
                                   const mmb_answer *answers)
{
    const mmb_answer wanted = settings.invert ? MMB_NO : MMB_YES;
    uint16_t chosen[BATCH_SIZE];
    size_t count = 0;

    for (size_t i = 0; i < batch->line_count; i++) {
        chosen[count] = (uint16_t)i;
        count += answers[i] == wanted;
    }
    for (size_t i = 0; i < count && !settings.count; i++)
        work_print_line(work, &batch->lines[chosen[i]]);
    return count;
}

/* Returns how many lines it selected. *pending holds the answers of a line that spans batches.
 * `which` may be NULL. */
static uint64_t select_lines(const struct set_union *sets, struct work *work,
                             const struct batch *batch, const mmb_answer *answers,
                             unsigned *pending, struct which *which)
{
    unsigned seen = *pending;
    uint64_t selected = 0;
    size_t key = 0;

    if (!which && !seen && has_answer_for_each_line(batch, answers))
        return select_plain_lines(work, batch, answers);
    for (const struct line *line = batch->lines; line < batch->lines + batch->line_count; line++) {
        const size_t first = key;
        for (; key < line->key_end; key++)
            seen |= 1U << answers[key];
        if (which && seen & SAW_YES)
            which_note(which, batch, first, key);
        if (line->continues)
            break;
        if (seen == SAW_INVALID)
            reject_line(sets->followers, work, line, &batch->keys[first], &batch->keys[key - 1]);

        bool chosen = ((seen & SAW_YES) != 0) != settings.invert;
        selected += chosen;
        if (!settings.count && chosen) {
            if (which)
                which_print(which, work);
            work_print_line(work, line);
        }
        seen = 0;
    }
    *pending = seen;
    return selected;
}

static void check_for_integers(const struct set_union *sets, const struct batch *batch)
{
    for (size_t i = 0; i < sets->count; i++)
        if (funnel_is_unknown(&sets->followers[i].params, settings.keys))
            warn_of_integers(sets->followers[i].path, batch->keys, batch->key_count);
}

static void filter_block(struct filter *filter, struct work *work, struct which *which)
{
    mmb_answer answers[BATCH_SIZE];
    mmb_error error;
    unsigned pending = 0;
    uint64_t selected = 0;

    set_union_update(&filter->sets);
    if (settings.input.fields.all && !set_union_may_hold_ipv6(&filter->sets))
        work_need_only_ipv4(work);
    for (const struct batch *batch; (batch = work_next_batch(work));) {
        if (filter->checks_for_integers && batch->key_count > 0 &&
            atomic_exchange(&filter->checks_for_integers, false))
            check_for_integers(&filter->sets, batch);
        if (set_union_has_many(&filter->sets, batch->keys, batch->key_count, answers,
                               which ? which->rows : NULL, &error) == MMB_OK)
            selected += select_lines(&filter->sets, work, batch, answers, &pending, which);
        else
            work_fail(work, &error);
    }
    filter->selected += selected;
}

/* Flattened, so that its loop over lines has no tests of `which`. */
__attribute__((flatten)) static void take_lines(void *context, struct work *work)
{
    filter_block(context, work, NULL);
}

static void take_lines_naming_sets(void *context, struct work *work)
{
    struct filter *filter = context;
    struct which which;

    if (which_start(&which, &filter->list))
        filter_block(filter, work, &which);
    else
        work_fail_for_memory(work);
    which_end(&which);
}

static void reject_value(struct follower *follower, struct work *work,
                         const struct value_batch *batch, size_t index)
{
    mmb_error error;
    mmb_answer answer;

    error.message[0] = '\0';
    if (work_wants_cause(work, batch->first + index))
        (void)follower_has_ints(follower, &batch->values[index], 1, &answer, &error);
    work_reject_value(work, batch->first + index, error.message, NULL);
}

static uint64_t select_values(const struct set_union *sets, struct work *work,
                              const struct value_batch *batch, const mmb_answer *answers)
{
    uint64_t selected = 0;

    for (size_t i = 0; i < batch->count; i++) {
        if (answers[i] == MMB_INVALID)
            reject_value(sets->followers, work, batch, i);

        bool chosen = (answers[i] == MMB_YES) != settings.invert;
        selected += chosen;
        if (!settings.count && chosen)
            work_print_value(work, batch, i);
    }
    return selected;
}

static void take_values(void *context, struct work *work)
{
    struct filter *filter = context;
    mmb_answer answers[VALUE_BATCH_SIZE];
    mmb_error error;
    uint64_t selected = 0;

    set_union_update(&filter->sets);
    for (const struct value_batch *batch; (batch = work_next_values(work));) {
        if (set_union_has_ints(&filter->sets, batch->values, batch->count, answers, &error) ==
            MMB_OK)
            selected += select_values(&filter->sets, work, batch, answers);
        else
            work_fail(work, &error);
    }
    filter->selected += selected;
}

static bool open_sets(struct filter *filter)
{
    bool many = settings.input.compressed || settings.input.size > FEW_QUERIES_SIZE;

    if (!set_union_start(&filter->sets, &filter->list, settings.keys, many ? MMB_OPEN_BULK : 0))
        return false;
    for (size_t i = 0; i < filter->sets.count; i++) {
        const struct follower *follower = &filter->sets.followers[i];
        const bool funnel_unknown = funnel_is_unknown(&follower->params, settings.keys);
        if (funnel_unknown && settings.input.value_type)
            return complain(
                "%s: a Guava filter does not record its funnel; --binary needs --keys int",
                follower->path);
        if (!input_suits(&settings.input, follower->path, filter->sets.rule))
            return false;
        filter->checks_for_integers |= funnel_unknown;
    }
    return true;
}

static int filter_input(struct filter *filter)
{
    struct read_job job = {
        .input = &settings.input,
        .rule = filter->sets.rule,
        .purpose = FOR_MATCHING,
        .take_lines = settings.which ? take_lines_naming_sets : take_lines,
        .take_values = take_values,
        .take_header = settings.count   ? NULL
                       : settings.which ? which_print_header
                                        : work_print_header,
        .context = filter,
        .threads = settings.threads,
        .prints = !settings.count,
    };
    enum read_result result = read_input(&job);
    uint64_t selected = filter->selected;

    if (settings.count && result != READ_FAILED)
        output_format("%" PRIu64 "\n", selected);
    if (result != READ_COMPLETE)
        return EXIT_TROUBLE;
    return selected ? EXIT_SUCCESS : EXIT_NOT_FOUND;
}

/* The sets come first: no message may be written until none is known to be standard error. */
static bool plan(struct set_list *list, struct words operands)
{
    if (settings.sets.count) {
        if (!set_list_add_paths(list, settings.sets))
            return false;
    } else if (operands.count) {
        if (!set_list_add_file(list, operands.items[0]))
            return false;
        operands = (struct words){operands.items + 1, operands.count - 1};
    } else {
        return complain("missing operand; usage: mmbits filter %s", filter_command.synopsis);
    }

    if (settings.which && (settings.invert || settings.count || settings.input.value_type))
        return complain("--which names the sets before each line that matches, so it cannot be "
                        "given with -v, -c or --binary");
    return (!settings.which || set_list_check_names(list)) &&
           input_prepare(&settings.input, operands);
}

static int run(struct words operands)
{
    struct filter filter = {0};
    int status =
        plan(&filter.list, operands) && open_sets(&filter) ? filter_input(&filter) : EXIT_TROUBLE;

    set_union_end(&filter.sets);
    set_list_free(&filter.list);
    return status;
}

#define AT(member) offsetof(struct settings, member)

static const struct option_group own_options = {
    "Options",
    (const struct option_spec[]){
        {"set", 0, "FILE", "a set, or a folder of .mmb files; may be repeated", read_word,
         AT(sets)},
        {"which", 0, NULL, "start each line with its sets' names and a tab", read_flag, AT(which)},
        {"invert-match", 'v', NULL, "select the lines whose key is in no set", read_flag,
         AT(invert)},
        {"count", 'c', NULL, "print only the number of selected lines", read_flag, AT(count)},
        KEYS_OPTION(AT(keys)),
        THREADS_OPTION(AT(threads)),
        {0},
    },
};

const struct command filter_command = {
    .name = "filter",
    .synopsis = "{FILE | --set FILE} [OPTION...] [INPUT...]",
    .summary = "print the input lines whose key is in a set, like grep",
    .description = "Print the lines of each INPUT, or of standard input, whose key is in FILE.\n"
                   "With --set, the key may be in any of the sets, and every operand is an INPUT.\n"
                   "A filter also passes a few others, at its false-positive rate.\n"
                   "FILE may be a DCSO or Guava filter.\n"
                   "If FILE is replaced meanwhile by a sound file, later lines are asked of that.\n"
                   "Exit 0 if a line was selected, 1 if none was, 2 on an error or invalid line.\n",
    .max_operands = ANY_NUMBER,
    .takes_only_inputs = true, /* With --set; `plan` sees to the other form. */
    .options = (const struct option_use[]){{&own_options, 0}, {&input_options, AT(input)}, {0}},
    .settings = &settings,
    .run = run,
};
