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
    const mmb_status status = mmb_open(path, options, &set, &error);
    if (status == MMB_OK && mmb_kind_has(params_of(set).kind, MMB_TRAIT_NATIVE))
        return set;
    if (status == MMB_OK)
        complain("%s: %s", path, describe_read_only(mmb_kind_traits(params_of(set).kind)).text);
    else if (status != MMB_ERR_FOREIGN || check_not_foreign(path))
        complain_of(&error);
    close_set(set);
    return NULL;
}

mmb_set *open_any_set(const char *path, mmb_key_rule keys, uint32_t flags)
{
    const mmb_open_options options = {.struct_size = sizeof options, .flags = flags, .keys = keys};
    mmb_set *set;
    mmb_error error;
    mmb_error foreign_error;

    blame_bus_errors_on(path);
    if (mmb_open(path, &options, &set, &error) == MMB_OK)
        return set;
    if (error.status == MMB_ERR_FOREIGN) {
        if (open_foreign(path, keys, &set, &foreign_error) == MMB_OK)
            return set;
        if (foreign_error.status != MMB_ERR_FOREIGN)
            error = foreign_error;
    }
    if (error.status == MMB_ERR_MISMATCH)
        complain("%s; leave out --keys", error.message);
    else if (error.status != MMB_ERR_FOREIGN || check_not_foreign(path))
        complain_of(&error);
    return NULL;
}

bool funnel_is_unknown(const mmb_params *params, mmb_key_rule keys)
{
    return !keys && mmb_kind_has(params->kind, MMB_TRAIT_NEEDS_KEY_RULE);
}

void warn_of_integers(const char *path, const mmb_key *keys, size_t count)
{
    size_t integers = 0;
    int64_t value;

    for (size_t i = 0; i < count; i++)
        integers += mmb_parse_value(MMB_KEYS_INT, keys[i], &value, NULL) == MMB_OK;
    if (integers > count / 2)
        notify("%s: a Guava filter does not record its funnel, and these integers are asked both "
               "as strings and as longs, which doubles the false positives; give --keys int if it "
               "holds longs, or --keys bytes if strings",
               path);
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

const char *yes_of(mmb_kind kind)
{
    return mmb_kind_has(kind, MMB_TRAIT_EXACT) ? "yes" : "maybe";
}

const char *values_noun(mmb_key_rule rule)
{
    return rule == MMB_KEYS_IP ? "addresses" : "values";
}

const char *positions_noun(mmb_kind kind)
{
    return mmb_kind_has(kind, MMB_TRAIT_COUNTS) ? "counters" : "bits";
}

bool takes_integers(mmb_key_rule rule)
{
    return rule == MMB_KEYS_INT || rule == MMB_KEYS_UINT || rule == MMB_KEYS_IP;
}

bool stores_ranges(const mmb_params *params)
{
    return takes_integers(params->keys) && mmb_kind_has(params->kind, MMB_TRAIT_LISTS) &&
           !mmb_kind_has(params->kind, MMB_TRAIT_HAS_SPAN);
}

bool check_keeps_keys(const mmb_set *set, const char *path, const char *need)
{
    const mmb_traits *kind = mmb_kind_traits(params_of(set).kind);

    return kind->flags & MMB_TRAIT_LISTS ||
           complain("%s: a %s does not keep its keys; %s needs an exact set, a bitmap or a tally",
                    path, kind->noun, need);
}
