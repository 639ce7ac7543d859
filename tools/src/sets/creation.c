#include "sets/creation.h"

#include "options/destination.h"
#include "output/format.h"
#include "output/message.h"
#include "process/process.h"
#include "sets/open.h"

#include <mmbits/change.h>
#include <mmbits/inspect.h>
#include <mmbits/stages.h>
#include <unistd.h>

static bool plan(const char *path, const struct creation *creation, mmb_key_rule rule,
                 mmb_params *params)
{
    struct param_settings settings = creation->params;
    const mmb_params *given = &creation->params.params;

    if (!settings.like && !given->kind && given->keys != MMB_KEYS_DOMAIN &&
        (creation->from || !given->capacity))
        settings.params.kind = MMB_GROWING;
    if (!check_new_path(path) || !params_resolve(&settings, rule, params))
        return false;

    const mmb_traits *kind = mmb_kind_traits(params->kind);
    if (!(kind->flags & MMB_TRAIT_ADDS))
        return complain("a %s cannot take keys later, so make it from them with 'mmbits build'",
                        kind->noun);
    if (creation->from && !(kind->flags & MMB_TRAIT_GROWS))
        return complain("--from makes a filter with --grow or --window, not a %s", kind->noun);
    if (kind->flags & MMB_TRAIT_HAS_CAPACITY && !params->capacity)
        return complain("a %s cannot grow, so it needs --capacity N, the most keys to hold",
                        kind->noun);
    if (creation->from && !settings.like)
        params->keys = given->keys;
    return true;
}

static bool report_rates(const char *path)
{
    mmb_info info = MMB_INFO_INIT;
    mmb_error error;
    mmb_set *set = open_set(path, 0);

    const bool known = set && (mmb_get_info(set, &info, &error) == MMB_OK || complain_of(&error));
    if (known)
        notify("%s: starts with about %s keys, at an error rate of %.2g; as it grows, the rate "
               "stays under %g",
               path, format_count(info.count).text, info.current_fpr, params_of(set).fpr);
    return close_set(set) && known;
}

static bool make(const char *path, const struct creation *creation, const mmb_params *params,
                 bool may_exist)
{
    mmb_build_options options = MMB_BUILD_OPTIONS_INIT;
    mmb_error error;

    options.wait = announced_wait(creation->wait_milliseconds);
    blame_bus_errors_on(creation->from ? creation->from : path);
    const mmb_status status = creation->from
                                  ? mmb_create_from(path, params, creation->from, &options, &error)
                                  : mmb_create(path, params, &error);
    if (status == MMB_ERR_EXISTS)
        return may_exist || complain("%s: exists already, and create never replaces a file", path);
    if (status != MMB_OK)
        return complain_of(&error);
    return !creation->from || report_rates(path);
}

bool create_set(const char *path, const struct creation *creation)
{
    mmb_params params;
    return plan(path, creation, MMB_KEYS_DEFAULT, &params) && make(path, creation, &params, false);
}

bool create_missing_set(const char *path, const struct creation *creation,
                        const struct input *input)
{
    mmb_params params;
    if (access(path, F_OK) == 0)
        return true;
    return plan(path, creation, input_rule(input), &params) &&
           (!params.keys || input_suits(input, NULL, params.keys)) &&
           make(path, creation, &params, true);
}
