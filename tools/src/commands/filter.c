#include "commands/command.h"
#include "follower.h"
#include "input/reader.h"
#include "options/resources.h"
#include "output.h"

#include <inttypes.h>
#include <stdatomic.h>

/* Up to this many bytes of input, reading only the pages that are asked for is quicker. */
#define FEW_QUERIES_SIZE ((uint64_t)64 << 10)

static struct settings {
    bool invert;
    bool count;
    mmb_key_rule keys;
    uint64_t threads;
    struct input input;
} settings;

struct filter {
    struct follower follower;
    _Atomic uint64_t selected;
    atomic_bool checks_for_integers; /* Until the first keys have been seen. */
};

/* The answers that a line's keys have had, as a set of bits. */
enum {
    SAW_YES = 1 << MMB_YES,
    SAW_INVALID = 1 << MMB_INVALID,
};

static bool is_answered(struct work *work, mmb_status status, const mmb_error *error)
{
    if (status != MMB_OK && status != MMB_ERR_KEY)
        work_fail(work, error);
    return status == MMB_OK || status == MMB_ERR_KEY;
}

/* The batch's error may be about a key of a valid line, so this one is asked again for its own. */
static void reject_line(struct follower *follower, struct work *work, const struct line *line,
                        mmb_key key)
{
    mmb_error error;
    mmb_answer answer;

    error.message[0] = '\0';
    if (work_wants_cause(work, line->index))
        (void)follower_has_many(follower, &key, 1, &answer, &error);
    work_reject_line(work, line, error.message, NULL);
}

/* Returns how many lines it selected. *pending holds the answers of a line that spans batches. */
static uint64_t select_lines(struct follower *follower, struct work *work,
                             const struct batch *batch, const mmb_answer *answers,
                             unsigned *pending)
{
    unsigned seen = *pending;
    uint64_t selected = 0;
    size_t key = 0;

    for (const struct line *line = batch->lines; line < batch->lines + batch->line_count; line++) {
        for (; key < line->key_end; key++)
            seen |= 1U << answers[key];
        if (line->continues)
            break;
        if (seen == SAW_INVALID)
            reject_line(follower, work, line, batch->keys[key - 1]);

        bool chosen = ((seen & SAW_YES) != 0) != settings.invert;
        selected += chosen;
        if (!settings.count && chosen)
            work_print_line(work, line);
        seen = 0;
    }
    *pending = seen;
    return selected;
}

static void take_lines(void *context, struct work *work)
{
    struct filter *filter = context;
    struct follower *follower = &filter->follower;
    mmb_answer answers[BATCH_SIZE];
    mmb_error error;
    unsigned pending = 0;
    uint64_t selected = 0;

    follower_update(follower);
    for (const struct batch *batch; (batch = work_next_batch(work));) {
        if (filter->checks_for_integers && batch->key_count > 0 &&
            atomic_exchange(&filter->checks_for_integers, false))
            warn_of_integers(filter->follower.path, batch->keys, batch->key_count);
        mmb_status status =
            follower_has_many(follower, batch->keys, batch->key_count, answers, &error);
        if (is_answered(work, status, &error))
            selected += select_lines(follower, work, batch, answers, &pending);
    }
    filter->selected += selected;
}

/* `cause` is that of the batch's first invalid value. */
static uint64_t select_values(struct work *work, const struct value_batch *batch,
                              const mmb_answer *answers, const char *cause)
{
    uint64_t selected = 0;

    for (size_t i = 0; i < batch->count; i++) {
        if (answers[i] == MMB_INVALID)
            work_reject_value(work, batch->first + i, cause, NULL);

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
    struct follower *follower = &filter->follower;
    mmb_answer answers[VALUE_BATCH_SIZE];
    mmb_error error;
    uint64_t selected = 0;

    follower_update(follower);
    for (const struct value_batch *batch; (batch = work_next_values(work));) {
        mmb_status status =
            follower_has_ints(follower, batch->values, batch->count, answers, &error);
        if (is_answered(work, status, &error))
            selected += select_values(work, batch, answers, error.message);
    }
    filter->selected += selected;
}

static int filter_input(struct filter *filter)
{
    struct read_job job = {
        .input = &settings.input,
        .rule = filter->follower.set.params.keys,
        .take_lines = take_lines,
        .take_values = take_values,
        .take_header = settings.count ? NULL : work_print_header,
        .context = filter,
        .threads = settings.threads,
        .whole_lines = true,
        .prints = !settings.count,
    };

    filter->checks_for_integers = filter->follower.set.funnel_unknown;
    if (filter->checks_for_integers && settings.input.value_size) {
        complain("%s: a Guava filter does not record its funnel; --binary needs --keys int",
                 filter->follower.path);
        return EXIT_TROUBLE;
    }
    if (!input_suits(&settings.input, filter->follower.path, job.rule))
        return EXIT_TROUBLE;
    enum read_result result = read_input(&job);
    uint64_t selected = filter->selected;

    if (settings.count && result != READ_FAILED)
        output_format("%" PRIu64 "\n", selected);
    if (result != READ_COMPLETE)
        return EXIT_TROUBLE;
    return selected ? EXIT_SUCCESS : EXIT_NOT_FOUND;
}

static int run(struct words operands)
{
    struct filter filter = {0};

    if (!input_prepare(&settings.input, (struct words){operands.items + 1, operands.count - 1}))
        return EXIT_TROUBLE;
    bool many = settings.input.compressed || settings.input.size > FEW_QUERIES_SIZE;
    uint32_t flags = many ? MMB_OPEN_BULK : 0;
    if (!follower_start(&filter.follower, operands.items[0], settings.keys, flags))
        return EXIT_TROUBLE;
    int status = filter_input(&filter);
    follower_end(&filter.follower);
    return status;
}

#define AT(member) offsetof(struct settings, member)

static const struct option_group own_options = {
    "Options",
    (const struct option_spec[]){
        {"invert-match", 'v', NULL, "select the lines whose key is not in FILE", read_flag,
         AT(invert)},
        {"count", 'c', NULL, "print only the number of selected lines", read_flag, AT(count)},
        KEYS_OPTION(AT(keys)),
        THREADS_OPTION(AT(threads)),
        {0},
    },
};

const struct command filter_command = {
    .name = "filter",
    .synopsis = "FILE [OPTION...] [INPUT...]",
    .summary = "print the input lines whose key is in a set, like grep",
    .description = "Print the lines of each INPUT, or of standard input, whose key is in FILE.\n"
                   "A Bloom filter also passes a few others, at its false-positive rate.\n"
                   "FILE may be a DCSO or Guava filter.\n"
                   "If FILE is replaced meanwhile by a sound file, later lines are asked of that.\n"
                   "Exit 0 if a line was selected, 1 if none was, 2 on an error or invalid line.\n",
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .options = (const struct option_use[]){{&own_options, 0}, {&input_options, AT(input)}, {0}},
    .settings = &settings,
    .run = run,
};
