#include "commands/command.h"
#include "input/hosts.h"
#include "output/stdout.h"
#include "sets/any_set.h"
#include "sets/open.h"

#include <string.h>
#include <sys/param.h>

static struct settings {
    mmb_key_rule keys;
} settings;

/* A malformed key does not keep the others from their answers. */
static int answer_keys(const struct any_set *set, const mmb_key *keys, size_t count)
{
    const char *yes = is_exact(set->params.kind) ? "yes" : "maybe";
    int exit_status = EXIT_SUCCESS;

    for (size_t i = 0; i < count; i++) {
        mmb_error error;
        mmb_answer answer;
        char buffer[HOST_NAME_SIZE];
        const mmb_key key = key_of_word(set->params.keys, keys[i].data, buffer);

        if (any_set_has_many(set, &key, 1, &answer, &error) == MMB_OK) {
            bool found = answer == MMB_YES;
            output_format("%s\t%s\n", found ? yes : "no", (const char *)keys[i].data);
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

static int answer_words(const struct any_set *set, const char *path, struct words words)
{
    mmb_key *keys = calloc(words.count, sizeof *keys);
    if (!keys) {
        complain("out of memory");
        return EXIT_TROUBLE;
    }
    for (size_t i = 0; i < words.count; i++)
        keys[i] = (mmb_key){words.items[i], strlen(words.items[i])};
    if (set->funnel_unknown)
        warn_of_integers(path, keys, words.count);
    int status = answer_keys(set, keys, words.count);
    free(keys);
    return status;
}

static int run(struct words operands)
{
    const char *path = operands.items[0];
    struct any_set set;

    if (!any_set_open(&set, path, settings.keys, 0))
        return EXIT_TROUBLE;
    int status = answer_words(&set, path, (struct words){operands.items + 1, operands.count - 1});
    return any_set_close(&set) ? status : EXIT_TROUBLE;
}

static const struct option_group own_options = {
    "Options",
    (const struct option_spec[]){KEYS_OPTION(offsetof(struct settings, keys)), {0}},
};

const struct command has_command = {
    .name = "has",
    .synopsis = "FILE [--keys RULE] KEY...",
    .summary = "say whether keys are in a set",
    .description = "For each KEY print yes (a bitmap or tally), maybe (a filter) or no, a tab\n"
                   "and the key. Exit 1 if any answer is no. Put -- before a key that starts\n"
                   "with a dash, unless it is a number. FILE may be a DCSO or Guava filter.\n",
    .min_operands = 2,
    .max_operands = ANY_NUMBER,
    .takes_keys = true,
    .options = (const struct option_use[]){{&own_options, 0}, {0}},
    .settings = &settings,
    .run = run,
};
