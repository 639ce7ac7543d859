#include "sets/any_set.h"

#include "output/message.h"
#include "process/process.h"
#include "sets/foreign.h"
#include "sets/open.h"

static bool take_own(struct any_set *set, const char *path, mmb_key_rule keys)
{
    set->params = params_of(set->own);
    if (!keys || keys == set->params.keys)
        return true;
    close_set(set->own);
    return complain("%s: holds %s keys, not %s; leave out --keys", path,
                    mmb_key_rule_name(set->params.keys), mmb_key_rule_name(keys));
}

static void take_foreign(struct any_set *set, mmb_key_rule keys)
{
    set->params.kind = MMB_BLOOM;
    set->params.keys = keys ? keys : MMB_KEYS_BYTES;
    set->funnel_unknown = !keys && mmb_foreign_get_format(set->foreign) == MMB_GUAVA;
}

bool any_set_open(struct any_set *set, const char *path, mmb_key_rule keys, uint32_t flags)
{
    mmb_open_options options = MMB_OPEN_OPTIONS_INIT;
    mmb_error own_error;
    mmb_error error;

    *set = (struct any_set){.params = MMB_PARAMS_INIT};
    options.flags = flags;
    blame_bus_errors_on(path);
    if (mmb_open(path, &options, &set->own, &own_error) == MMB_OK)
        return take_own(set, path, keys);
    if (own_error.status != MMB_ERR_FOREIGN)
        return complain_of(&own_error);

    if (open_foreign(path, keys, &set->foreign, &error) == MMB_OK) {
        take_foreign(set, keys);
        return true;
    }
    if (error.status != MMB_ERR_FOREIGN)
        return complain_of(&error);
    return check_not_foreign(path) && complain_of(&own_error);
}

bool any_set_close(const struct any_set *set)
{
    mmb_foreign_close(set->foreign);
    return close_set(set->own);
}

mmb_status any_set_has_many(const struct any_set *set, const mmb_key *keys, size_t count,
                            mmb_answer *answers, mmb_error *error)
{
    return set->own ? mmb_has_many(set->own, keys, count, answers, error)
                    : mmb_foreign_has_many(set->foreign, keys, count, answers, error);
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
