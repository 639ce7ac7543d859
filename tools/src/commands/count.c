/* top and occurs: the questions about how often keys occur. */
#include "commands/command.h"
#include "jobs/job.h"
#include "output/message.h"

static struct settings {
    mmb_counter_options question;
    bool counts;
    struct job_settings job;
} settings;

static int ask(mmb_question question, struct words operands)
{
    struct job job;

    settings.question.question = question;
    if (!job_start(&job, &settings.job, operands))
        return EXIT_TROUBLE;
    return answer_exactly(&job, settings.question);
}

static int run_top(struct words operands)
{
    return ask(MMB_ASK_TOP, operands);
}

static int run_occurs(struct words operands)
{
    if (settings.question.most && settings.question.least > settings.question.most) {
        complain("--min may not be greater than --max");
        return EXIT_TROUBLE;
    }
    if (settings.counts && settings.job.count) {
        complain("-c prints the number of keys, and --counts each key's count; give only one");
        return EXIT_TROUBLE;
    }
    settings.question.flags = settings.counts ? MMB_COUNTER_COUNTS : 0;
    return ask(MMB_ASK_OCCURS, operands);
}

#define AT(member) offsetof(struct settings, member)
#define SHARED_OPTIONS                                                                             \
    {&job_key_options, AT(job)}, {&input_options, AT(job.input)},                                  \
    {                                                                                              \
        &job_resource_options, AT(job)                                                             \
    }

static const struct option_group top_options = {
    "Options",
    (const struct option_spec[]){
        {"limit", 'n', "K", "print K keys (default: 10)", read_positive_count, AT(question.top)},
        {0},
    },
};

const struct command top_command = {
    .name = "top",
    .synopsis = "[-n K] [OPTION...] [INPUT...]",
    .summary = "print the commonest keys of an input of any size",
    .description = "Print the commonest keys of all INPUTs, or of standard input, each after its\n"
                   "count and a tab. Ties are in key order. The counts are exact.\n",
    .max_operands = ANY_NUMBER,
    .takes_only_inputs = true,
    .options = (const struct option_use[]){{&top_options, 0}, SHARED_OPTIONS, {0}},
    .settings = &settings,
    .run = run_top,
};

static const struct option_group occurs_options = {
    "Options",
    (const struct option_spec[]){
        {"min", 0, "N", "only keys that occur at least N times", read_positive_count,
         AT(question.least)},
        {"max", 0, "N", "only keys that occur at most N times", read_positive_count,
         AT(question.most)},
        {"counts", 0, NULL, "start each line with the key's count and a tab", read_flag,
         AT(counts)},
        /* Here --count is short for --counts. */
        COUNT_OPTION("total", AT(job.count)),
        {0},
    },
};

const struct command occurs_command = {
    .name = "occurs",
    .synopsis = "[--min N] [--max N] [OPTION...] [INPUT...]",
    .summary = "print the keys that occur a given number of times",
    .description =
        "Print, once each, the keys that occur that often in all INPUTs, or in standard\n"
        "input. Integers and addresses come out ascending, other keys in any order.\n",
    .max_operands = ANY_NUMBER,
    .takes_only_inputs = true,
    .options = (const struct option_use[]){{&occurs_options, 0}, SHARED_OPTIONS, {0}},
    .settings = &settings,
    .run = run_occurs,
};
