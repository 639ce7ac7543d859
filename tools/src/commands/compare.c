/* intersect, union, diff and xor: the set operations on two inputs. */
#include "commands/command.h"
#include "jobs/job.h"
#include "output/message.h"

static struct settings {
    bool approximate;
    struct job_settings job;
} settings;

static int compare(mmb_set_operation operation, struct words operands)
{
    struct job job;

    if (!job_start_pair(&job, &settings.job, operands))
        return EXIT_TROUBLE;
    if (settings.approximate)
        return intersect_approximately(&job);
    return answer_exactly(&job,
                          (mmb_counter_options){.question = MMB_ASK_SETS, .operation = operation});
}

static int run_intersect(struct words operands)
{
    if (settings.job.params.params.fpr > 0 && !settings.approximate) {
        complain("--fpr needs --approx; without it the answer is exact");
        return EXIT_TROUBLE;
    }
    return compare(MMB_INTERSECTION, operands);
}

static int run_union(struct words operands)
{
    return compare(MMB_UNION, operands);
}

static int run_diff(struct words operands)
{
    return compare(MMB_DIFFERENCE, operands);
}

static int run_xor(struct words operands)
{
    return compare(MMB_XOR, operands);
}

#define AT(member) offsetof(struct settings, member)
#define SHARED_OPTIONS                                                                             \
    {&job_key_options, AT(job)}, {&file_input_options, AT(job.input)},                             \
    {                                                                                              \
        &job_resource_options, AT(job)                                                             \
    }
#define ABOUT_SIDES                                                                                \
    "A and B may be of any size and in any order, and one may be - (standard input).\n"            \
    "Integers and addresses come out ascending, other keys in any order.\n"

static const struct option_group intersect_options = {
    "Options",
    (const struct option_spec[]){
        COUNT_OPTION("count", AT(job.count)),
        {"approx", 0, NULL, "print each key of B that passes a Bloom filter of A", read_flag,
         AT(approximate)},
        {"fpr", 0, "P", "that filter's false-positive rate (default: 0.001)", read_fpr,
         AT(job.params.params.fpr)},
        {0},
    },
};

static const struct option_group count_options = {
    "Options",
    (const struct option_spec[]){COUNT_OPTION("count", AT(job.count)), {0}},
};

static const struct option_use exact_options[] = {{&count_options, 0}, SHARED_OPTIONS, {0}};

const struct command intersect_command = {
    .name = "intersect",
    .synopsis = "[OPTION...] A B",
    .summary = "print the keys that are in both of two inputs",
    .description = "Print, once each, the keys that are in both A and B.\n" ABOUT_SIDES,
    .min_operands = 2,
    .max_operands = 2,
    .takes_only_inputs = true,
    .options = (const struct option_use[]){{&intersect_options, 0}, SHARED_OPTIONS, {0}},
    .settings = &settings,
    .run = run_intersect,
};

const struct command union_command = {
    .name = "union",
    .synopsis = "[OPTION...] A B",
    .summary = "print the keys that are in either of two inputs",
    .description = "Print, once each, the keys that are in A, in B or in both.\n" ABOUT_SIDES,
    .min_operands = 2,
    .max_operands = 2,
    .takes_only_inputs = true,
    .options = exact_options,
    .settings = &settings,
    .run = run_union,
};

const struct command diff_command = {
    .name = "diff",
    .synopsis = "[OPTION...] A B",
    .summary = "print the keys of one input that are not in another",
    .description = "Print, once each, the keys that are in A but not in B.\n" ABOUT_SIDES,
    .min_operands = 2,
    .max_operands = 2,
    .takes_only_inputs = true,
    .options = exact_options,
    .settings = &settings,
    .run = run_diff,
};

const struct command xor_command = {
    .name = "xor",
    .synopsis = "[OPTION...] A B",
    .summary = "print the keys that are in just one of two inputs",
    .description =
        "Print, once each, the keys that are in A or in B, but not in both.\n" ABOUT_SIDES,
    .min_operands = 2,
    .max_operands = 2,
    .takes_only_inputs = true,
    .options = exact_options,
    .settings = &settings,
    .run = run_xor,
};
