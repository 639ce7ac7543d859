#include "commands/command.h"
#include "options/destination.h"
#include "output/format.h"
#include "output/stdout.h"
#include "process/process.h"
#include "sets/foreign.h"
#include "sets/open.h"

#include <errno.h>
#include <limits.h>
#include <mmbits/merge.h>
#include <string.h>
#include <sys/param.h>

static struct settings {
    mmb_set_operation operation; /* Zero if not given. */
    bool dry_run;
    struct destination destination;
    struct resources resources;
} settings;

/* The library's message names the parameter that differs, but knows nothing of its option. */
static const char *fix_for_mismatch(const char *message)
{
    static const struct {
        const char *phrase;
        const char *fix;
    } fixes[] = {
        {" differ in key rule: ", "with the same --keys and --ignore-case, or "},
        {" differ in span: ", "with the same --span, or "},
        {" differ in key seed: ", "with the same --seed, or "},
        {" differ in target fpr: ", "with the same --fpr, or "},
        {" differ in capacity: ", "with that --capacity, or the first with it and the rest "},
    };
    for (size_t i = 0; i < sizeof fixes / sizeof *fixes; i++)
        if (strstr(message, fixes[i].phrase))
            return fixes[i].fix;
    return "";
}

static bool complain_of_merge(const mmb_error *error)
{
    if (error->status == MMB_ERR_MISMATCH)
        return complain("%s; build the parts %swith --like FILE", error->message,
                        fix_for_mismatch(error->message));
    if (error->status == MMB_ERR_FULL)
        return complain("%s; build each with that --capacity", error->message);
    if (error->system_error == EMFILE)
        return complain("%s; raise 'ulimit -n', or merge in groups", error->message);
    return complain_of(error);
}

static bool print_counts(struct words inputs, const mmb_wide_count *counts)
{
    static const char *const results[] = {[MMB_UNION] = "(union)",
                                          [MMB_INTERSECTION] = "(intersection)",
                                          [MMB_DIFFERENCE] = "(difference)",
                                          [MMB_XOR] = "(xor)"};
    mmb_set *first = open_set(inputs.items[0], 0);
    if (!first)
        return false;
    const char *about = mmb_kind_has(params_of(first).kind, MMB_TRAIT_EXACT) ? "" : "about ";

    int width = 1;
    for (size_t i = 0; i <= inputs.count; i++)
        width = MAX(width, (int)strlen(group_digits(counts[i].digits).text));

    for (size_t i = 0; i <= inputs.count; i++) {
        char name[PATH_MAX];
        escape_text(name, sizeof name,
                    i < inputs.count ? inputs.items[i] : results[settings.operation]);
        if (!*counts[i].digits)
            output_format("%*s  %s\n", (int)strlen(about) + width, "unknown", name);
        else
            output_format("%s%*s  %s\n", about, width, group_digits(counts[i].digits).text, name);
    }
    return close_set(first) && output_flush();
}

static bool preview(struct words inputs, const mmb_build_options *options)
{
    mmb_wide_count *counts = calloc(inputs.count + 1, sizeof *counts);
    mmb_error error;

    if (!counts)
        return complain("out of memory");
    mmb_status status = mmb_merge_wide_counts(inputs.items, inputs.count, settings.operation,
                                              options, counts, &error);
    bool printed = (status == MMB_OK || status == MMB_ERR_FULL) && print_counts(inputs, counts);
    free(counts);
    return status == MMB_OK ? printed : complain_of_merge(&error);
}

static bool merge(struct words inputs)
{
    mmb_build_options options = build_options_for(&settings.destination, &settings.resources);
    const char *path = settings.destination.path;
    mmb_error error;

    for (size_t i = 0; i < inputs.count; i++)
        if (!check_set_not_output(inputs.items[i]) || !check_not_foreign(inputs.items[i]))
            return false;
    raise_descriptor_limit();
    blame_bus_errors_on(inputs.count == 1 ? inputs.items[0] : "one of the inputs");
    if (settings.dry_run)
        return preview(inputs, &options);
    if (!check_destination(&settings.destination))
        return false;
    return mmb_merge(path, inputs.items, inputs.count, settings.operation, &options, &error) ==
               MMB_OK ||
           complain_of_merge(&error);
}

static int run(struct words operands)
{
    if (!settings.operation)
        settings.operation = MMB_UNION;
    return merge(operands) ? EXIT_SUCCESS : EXIT_TROUBLE;
}

static const char *read_operation(const char *name, void *target)
{
    static const char *const names[] = {[MMB_UNION] = "union",
                                        [MMB_INTERSECTION] = "intersect",
                                        [MMB_DIFFERENCE] = "diff",
                                        [MMB_XOR] = "xor"};
    mmb_set_operation *chosen = target;
    mmb_set_operation operation = MMB_UNION;
    while (strcmp(name, names[operation]) != 0)
        operation++;
    if (*chosen && *chosen != operation)
        return "only one of --union, --intersect, --diff and --xor";
    *chosen = operation;
    return NULL;
}

#define AT(member) offsetof(struct settings, member)

static const struct option_group operation_options = {
    "Operation",
    (const struct option_spec[]){
        {"union", 0, NULL, "the keys in any SET (the default); counts are summed", read_operation,
         0},
        {"intersect", 0, NULL, "the keys in every SET (not for counting kinds)", read_operation, 0},
        {"diff", 0, NULL, "the keys in the first SET and no other (exact sets, bitmaps)",
         read_operation, 0},
        {"xor", 0, NULL, "the keys in an odd number of them (exact sets, bitmaps)", read_operation,
         0},
        {0},
    },
};

static const struct option_group own_options = {
    "Options",
    (const struct option_spec[]){
        {"dry-run", 0, NULL, "write nothing; count each SET and the result", read_flag,
         AT(dry_run)},
        MEMORY_OPTION(AT(resources.memory)),
        {"temp-dir", 0, "DIR", "put what does not fit here (default: beside FILE)", read_path,
         AT(resources.temp_dir)},
        THREADS_OPTION(AT(resources.threads)),
        {"wait", 0, "SECONDS", "wait this long for each lock (default: 10)", read_wait,
         AT(resources.wait_milliseconds)},
        {0},
    },
};

const struct command merge_command = {
    .name = "merge",
    .synopsis = "-o FILE [OPTION...] SET...",
    .summary = "combine sets: union, intersection, difference or xor",
    .description = "Make FILE from sets of equal parameters, as 'build --like' gives them.\n"
                   "Exact sets also merge with bitmaps of their key rule, into an exact set.\n"
                   "FILE may be one of them. A SET may have writers, which wait meanwhile, so\n"
                   "the merge of one SET is a safe copy of it.\n",
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .options =
        (const struct option_use[]){
            {&destination_options, AT(destination)},
            {&operation_options, AT(operation)},
            {&own_options, 0},
            {0},
        },
    .settings = &settings,
    .run = run,
};
