#include "commands/command.h"
#include "input/hosts.h"
#include "options/params.h"
#include "output/plain_key.h"
#include "output/stdout.h"
#include "sets/open.h"

#include <string.h>
#include <sys/param.h>

static struct settings {
    mmb_key_rule keys;
    bool which;
} settings;

static mmb_status answer_key(mmb_set *set, const char *word, bool *found, mmb_error *error)
{
    const mmb_params params = params_of(set);
    char buffer[HOST_NAME_SIZE];
    const mmb_key key = key_of_word(params.keys, word, buffer);
    mmb_answer answer;
    mmb_match match;

    const mmb_status status = settings.which ? mmb_which_many(set, &key, 1, &answer, &match, error)
                                             : mmb_has_many(set, &key, 1, &answer, error);
    if (status != MMB_OK)
        return status;
    *found = answer == MMB_YES;
    output_format("%s\t%s", *found ? yes_of(params.kind) : "no", word);
    if (*found && settings.which) {
        output_format("\t");
        output_match(&params, &match);
    }
    output_format("\n");
    return MMB_OK;
}

/* A malformed key does not keep the others from their answers. */
static int answer_keys(mmb_set *set, const mmb_key *keys, size_t count)
{
    int exit_status = EXIT_SUCCESS;

    for (size_t i = 0; i < count; i++) {
        mmb_error error;
        bool found;

        if (answer_key(set, keys[i].data, &found, &error) == MMB_OK) {
            exit_status = MAX(exit_status, found ? EXIT_SUCCESS : EXIT_NOT_FOUND);
            continue;
        }
        output_flush();
        complain_of(&error);
        exit_status = EXIT_TROUBLE;
        if (error.status != MMB_ERR_KEY)
            break;
    }
    return exit_status;
}

static int run(struct words operands)
{
    const char *path = operands.items[0];
    const size_t count = operands.count - 1;
    mmb_key *keys = calloc(count, sizeof *keys);
    if (!keys) {
        complain("out of memory");
        return EXIT_TROUBLE;
    }
    for (size_t i = 0; i < count; i++)
        keys[i] = (mmb_key){operands.items[i + 1], strlen(operands.items[i + 1])};

    int status = EXIT_TROUBLE;
    mmb_set *set = open_any_set(path, settings.keys, 0);
    if (set && (!settings.which || check_keeps_keys(set, path, "--which"))) {
        const mmb_params params = params_of(set);
        if (funnel_is_unknown(&params, settings.keys))
            warn_of_integers(path, keys, count);
        status = answer_keys(set, keys, count);
    }
    free(keys);
    return close_set(set) ? status : EXIT_TROUBLE;
}

static const struct option_group own_options = {
    "Options",
    (const struct option_spec[]){
        {"which", 0, NULL, "add a tab and the stored range or domain that holds KEY", read_flag,
         offsetof(struct settings, which)},
        KEYS_OPTION(offsetof(struct settings, keys)),
        {0},
    },
};

const struct command has_command = {
    .name = "has",
    .synopsis = "FILE [--which] [--keys RULE] KEY...",
    .summary = "say whether keys are in a set",
    .description = "For each KEY print yes, no or, from a filter, maybe; then a tab and the key.\n"
                   "Exit 1 if any answer is no. Put -- before a key that starts with a dash,\n"
                   "unless it is a number. FILE may be a DCSO or Guava filter.\n",
    .min_operands = 2,
    .max_operands = ANY_NUMBER,
    .takes_keys = true,
    .options = (const struct option_use[]){{&own_options, 0}, {0}},
    .settings = &settings,
    .run = run,
};
