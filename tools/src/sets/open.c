#include "sets/open.h"

#include "output/message.h"
#include "process/process.h"
#include "sets/foreign.h"

mmb_set *open_set(const char *path, uint32_t flags)
{
    mmb_open_options options = MMB_OPEN_OPTIONS_INIT;
    options.flags = flags;
    return open_set_with(path, &options);
}

mmb_set *open_set_with(const char *path, const mmb_open_options *options)
{
    mmb_set *set;
    mmb_error error;

    blame_bus_errors_on(path);
    if (mmb_open(path, options, &set, &error) == MMB_OK)
        return set;
    if (error.status != MMB_ERR_FOREIGN || check_not_foreign(path))
        complain_of(&error);
    return NULL;
}

bool close_set(mmb_set *set)
{
    mmb_error error;
    return mmb_close(set, &error) == MMB_OK || complain_of(&error);
}

mmb_params params_of(const mmb_set *set)
{
    mmb_params params = MMB_PARAMS_INIT;
    mmb_get_params(set, &params);
    return params;
}

mmb_range span_of(const mmb_params *params)
{
    return (mmb_range){params->base, params->base + (int64_t)(params->span - 1)};
}

bool is_exact(mmb_kind kind)
{
    return kind == MMB_BITMAP || kind == MMB_TALLY;
}

const char *values_noun(mmb_key_rule rule)
{
    return rule == MMB_KEYS_IP ? "addresses" : "values";
}

const char *positions_noun(mmb_kind kind)
{
    return kind == MMB_COUNTING ? "counters" : "bits";
}

bool takes_integers(mmb_key_rule rule)
{
    return rule == MMB_KEYS_INT || rule == MMB_KEYS_UINT || rule == MMB_KEYS_IP;
}
