#include "commands/command.h"
#include "input/source.h"
#include "options/destination.h"
#include "options/numbers.h"
#include "options/params.h"
#include "output/message.h"
#include "process/process.h"
#include "sets/feed.h"
#include "sets/open.h"

static struct settings {
    struct destination destination;
    double max_change;
    struct param_settings params;
    struct input input;
    struct resources resources;
} settings = {.max_change = 10};

/* NOLINTBEGIN(readability-non-const-parameter): struct action fixes the types. */
static mmb_status build_keys(void *builder, const mmb_key *keys, size_t count, mmb_answer *answers,
                             mmb_error *error)
{
    (void)answers;
    return mmb_build_add_many(builder, keys, count, error);
}

static mmb_status build_values(void *builder, const int64_t *values, size_t count,
                               mmb_answer *answers, mmb_error *error)
{
    (void)answers;
    return mmb_build_add_ints(builder, values, count, error);
}
/* NOLINTEND(readability-non-const-parameter) */

static const struct action building = {.on_keys = build_keys, .on_values = build_values};

static bool plan(mmb_params *params, struct words paths)
{
    struct input *input = &settings.input;

    input->rule_is_default =
        !settings.params.params.keys && !settings.params.like &&
        mmb_kind_traits(settings.params.params.kind)->default_keys == MMB_KEYS_TEXT;
    input->refuses_web_pages = !settings.destination.force;
    input->needs_a_key = true;
    return check_destination(&settings.destination) &&
           params_resolve(&settings.params, input_rule(input), params) &&
           input_suits(input, NULL, params->keys) && input_prepare(input, paths);
}

static bool build(const mmb_params *params)
{
    const char *path = settings.destination.path;
    mmb_build_options options = build_options_for(&settings.destination, &settings.resources);
    mmb_builder *builder;
    mmb_error error;

    options.memory = library_memory(&settings.resources, settings.input.windowed);
    options.max_change = settings.max_change;
    blame_bus_errors_on(path);
    if (mmb_build_start(path, params, &options, &builder, &error) != MMB_OK)
        return complain_of(&error);
    for (size_t i = 0; i < settings.input.paths.count; i++) {
        const char *source = source_path(settings.input.paths.items[i]);
        if (mmb_build_add_source(builder, source, &error) != MMB_OK) {
            mmb_build_cancel(builder);
            return complain_of(&error);
        }
    }

    struct feed feed = {
        .input = &settings.input,
        .purpose = FOR_STORING,
        .action = &building,
        .target = builder,
        .params = *params,
        .threads = settings.resources.threads,
        .memory = memory_budget(&settings.resources),
    };
    if (!feed_input(&feed)) {
        mmb_build_cancel(builder);
        return false;
    }
    return mmb_build_finish(builder, &error) == MMB_OK || complain_of(&error);
}

static int run(struct words operands)
{
    mmb_params params;
    return plan(&params, operands) && build(&params) ? EXIT_SUCCESS : EXIT_TROUBLE;
}

static const char *read_factor(const char *text, void *target)
{
    double *factor = target;
    return parse_real(text, factor) && *factor >= 1 ? NULL : "a number of at least 1";
}

#define AT(member) offsetof(struct settings, member)

static const struct option_group guard_options = {
    "Replacing a set of 1,000 entries or more, without --force",
    (const struct option_spec[]){
        {"max-change", 0, "FACTOR", "allow this many times fewer entries (default: 10)",
         read_factor, AT(max_change)},
        {0},
    },
};

const struct command build_command = {
    .name = "build",
    .synopsis = "-o FILE [OPTION...] [INPUT...]",
    .summary = "make a filter, exact set, bitmap or tally from keys",
    .description = "Make FILE from the keys in each INPUT, or in standard input, one to a line.\n"
                   "FILE appears whole or not at all; until then any old FILE stays as it was.\n"
                   "An exact set or bitmap also takes ranges (LO-HI) and CIDR blocks. The keys of\n"
                   "a bitmap or tally are int by default. --keys domain implies --exact: a name\n"
                   "then holds those beneath it, and a line -NAME is an exception.\n",
    .max_operands = ANY_NUMBER,
    .takes_only_inputs = true,
    .options =
        (const struct option_use[]){
            {&destination_options, AT(destination)},
            {&guard_options, 0},
            {&param_options, AT(params)},
            {&input_options, AT(input)},
            {&resource_options, AT(resources)},
            {0},
        },
    .settings = &settings,
    .run = run,
};
