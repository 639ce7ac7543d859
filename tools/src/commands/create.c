#include "commands/command.h"
#include "options/resources.h"
#include "sets/creation.h"

static struct creation settings;

static int run(struct words operands)
{
    return create_set(operands.items[0], &settings) ? EXIT_SUCCESS : EXIT_TROUBLE;
}

#define AT(member) offsetof(struct creation, member)

static const struct option_group rescue_options = {
    "Going on from a full filter",
    (const struct option_spec[]){
        FROM_OPTION(AT(from)),
        {"wait", 0, "SECONDS", "wait this long for OLD's writers to leave (default: 10)", read_wait,
         AT(wait_milliseconds)},
        {0},
    },
};

const struct command create_command = {
    .name = "create",
    .synopsis = "FILE [OPTION...]",
    .summary = "make an empty set, to add keys to later",
    .description =
        "Make FILE, an empty set. With no --capacity, it is a filter that grows. If FILE\n"
        "exists, it is left alone and that is an error, unless it is --from's OLD.\n",
    .min_operands = 1,
    .max_operands = 1,
    .options = (const struct option_use[]){{&param_options, AT(params)}, {&rescue_options, 0}, {0}},
    .settings = &settings,
    .run = run,
};
