#include "commands/command.h"
#include "options/destination.h"
#include "options/params.h"
#include "output/message.h"
#include "sets/open.h"

#include <mmbits/change.h>

static struct param_settings settings;

static bool create(const char *path)
{
    mmb_params params;
    mmb_error error;

    if (!check_new_path(path) || !params_resolve(&settings, MMB_KEYS_DEFAULT, &params))
        return false;
    if (!mmb_kind_has(params.kind, MMB_TRAIT_ADDS))
        return complain("a %s cannot take keys later, so make it from them with 'mmbits build'",
                        mmb_kind_traits(params.kind)->noun);
    if (mmb_kind_has(params.kind, MMB_TRAIT_HAS_CAPACITY) && !params.capacity)
        return complain(
            "a filter cannot grow, so create needs --capacity N, the most keys to hold");

    mmb_status status = mmb_create(path, &params, &error);
    if (status == MMB_ERR_EXISTS)
        return complain("%s: exists already, and create never replaces a file", path);
    return status == MMB_OK || complain_of(&error);
}

static int run(struct words operands)
{
    return create(operands.items[0]) ? EXIT_SUCCESS : EXIT_TROUBLE;
}

const struct command create_command = {
    .name = "create",
    .synopsis = "FILE [OPTION...]",
    .summary = "make an empty set, to add keys to later",
    .description = "Make FILE, an empty set. A filter needs --capacity. If FILE exists, it is\n"
                   "left alone and that is an error.\n",
    .min_operands = 1,
    .max_operands = 1,
    .options = (const struct option_use[]){{&param_options, 0}, {0}},
    .settings = &settings,
    .run = run,
};
