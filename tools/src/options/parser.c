#include "options/parser.h"

#include "output/message.h"
#include "output/stdout.h"

#include <assert.h>
#include <ctype.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_OPTIONS = 64,
    CODE_OPERAND = 1,     /* From getopt_long. */
    CODE_LONG_ONLY = 256, /* Plus the option's index. */
};

/* A command's options, in the form that getopt_long wants. */
struct table {
    size_t count;
    const struct option_spec *specs[MAX_OPTIONS];
    void *targets[MAX_OPTIONS];
    const char *values[MAX_OPTIONS]; /* Given so far, to the options that take only one. */
    struct option longs[MAX_OPTIONS + 1];
    char letters[2 * MAX_OPTIONS + 3];
};

static const struct option_spec help_spec = {.name = "help", .letter = 'h'};

const char *read_flag(const char *text, void *target)
{
    (void)text;
    *(bool *)target = true;
    return NULL;
}

const char *read_path(const char *text, void *target)
{
    *(const char **)target = text;
    return *text ? NULL : "a path";
}

const char *read_word(const char *text, void *target)
{
    struct words *words = target;
    const char **items = reallocarray(words->items, words->count + 1, sizeof *items);
    if (!items)
        return "enough memory to hold it";
    items[words->count++] = text;
    words->items = items;
    return NULL;
}

static void *target_of(const struct option_use *use, const struct option_spec *spec, void *settings)
{
    return (char *)settings + use->offset + spec->offset;
}

static void add_option(struct table *table, const struct option_spec *spec, void *target)
{
    size_t index = table->count++;
    assert(index < MAX_OPTIONS);

    table->specs[index] = spec;
    table->targets[index] = target;
    table->longs[index] = (struct option){
        .name = spec->name,
        .has_arg = spec->argument ? required_argument : no_argument,
        .val = spec->letter ? spec->letter : CODE_LONG_ONLY + (int)index,
    };
    if (spec->letter) {
        char *end = strchr(table->letters, '\0');
        end[0] = spec->letter;
        end[1] = spec->argument ? ':' : '\0';
    }
}

/* The index of the option that getopt_long calls `code`, or the table's count. */
static size_t find_option(const struct table *table, int code)
{
    size_t index = 0;
    while (index < table->count && table->longs[index].val != code)
        index++;
    return index;
}

static bool complain_of_misuse(const struct table *table, char **argv)
{
    size_t index = find_option(table, optopt);
    char letter[] = {'-', (char)optopt, '\0'};

    if (index == table->count)
        return complain("unknown or ambiguous option '%s'; see 'mmbits %s --help'",
                        optopt ? letter : argv[optind - 1], argv[0]);
    const struct option_spec *spec = table->specs[index];
    if (spec->argument)
        return complain("%s needs an argument: %s", argv[optind - 1], spec->argument);
    return complain("--%s takes no argument", spec->name);
}

static bool apply_option(struct table *table, int code, char **argv)
{
    size_t index = find_option(table, code);
    if (index == table->count)
        return complain_of_misuse(table, argv);

    const struct option_spec *spec = table->specs[index];
    const char *expected = spec->read(spec->argument ? optarg : spec->name, table->targets[index]);

    if (expected && spec->argument)
        return complain("invalid --%s '%s': expected %s", spec->name, optarg, expected);
    if (expected)
        return complain("invalid --%s: expected %s", spec->name, expected);
    if (!spec->argument || spec->read == read_word)
        return true;

    const char *earlier = table->values[index];
    table->values[index] = optarg;
    if (!earlier || strcmp(earlier, optarg) == 0)
        return true;
    if (strcmp(spec->name, "field") == 0 && isdigit((unsigned char)*earlier) &&
        isdigit((unsigned char)*optarg))
        return complain("--field is given twice, as '%s' and '%s'; where a line may have several "
                        "keys, --field %s,%s takes both",
                        earlier, optarg, earlier, optarg);
    return complain("--%s is given twice, as '%s' and '%s', and takes only one value", spec->name,
                    earlier, optarg);
}

static int next_code(const struct table *table, int argc, char **argv)
{
    if (optind < argc && argv[optind][0] == '-' && isdigit((unsigned char)argv[optind][1])) {
        optarg = argv[optind++];
        return CODE_OPERAND;
    }
    return getopt_long(argc, argv, table->letters, table->longs, NULL);
}

enum parse_result options_parse(const struct option_use *uses, int argc, char **argv,
                                void *settings, struct words *operands)
{
    /* "-" returns operands in place, and ":" leaves the messages to us. */
    struct table table = {.letters = "-:"};
    size_t count = 0;

    add_option(&table, &help_spec, NULL);
    for (const struct option_use *use = uses; use->group; use++)
        for (const struct option_spec *spec = use->group->specs; spec->name; spec++)
            add_option(&table, spec, target_of(use, spec, settings));

    for (int code; (code = next_code(&table, argc, argv)) != -1;) {
        if (code == help_spec.letter)
            return count ? PARSE_LATE_HELP : PARSE_HELP;
        if (code == CODE_OPERAND)
            argv[++count] = optarg;
        else if (!apply_option(&table, code, argv))
            return PARSE_FAILED;
    }
    while (optind < argc)
        argv[++count] = argv[optind++];
    *operands = (struct words){(const char **)argv + 1, count};
    return PARSE_DONE;
}

void options_free(const struct option_use *uses, void *settings)
{
    for (const struct option_use *use = uses; use->group; use++)
        for (const struct option_spec *spec = use->group->specs; spec->name; spec++)
            if (spec->read == read_word)
                free(((struct words *)target_of(use, spec, settings))->items);
}

void options_print_help(const struct option_use *uses)
{
    for (const struct option_use *use = uses; use->group; use++) {
        output_format("\n%s:\n", use->group->title);
        for (const struct option_spec *spec = use->group->specs; spec->name; spec++) {
            const char letter[] = {'-', spec->letter, ',', '\0'};
            char form[64];
            snprintf(form, sizeof form, "%s %s", spec->name, spec->argument ? spec->argument : "");
            output_format("  %-3s --%-16s %s\n", spec->letter ? letter : "", form, spec->help);
        }
    }
}
