#include "static_support.h"

#include <math.h>
#include <string.h>

mmb_params static_params(mmb_key_rule rule, unsigned width)
{
    mmb_params params = MMB_PARAMS_INIT;
    params.kind = MMB_STATIC;
    params.keys = rule;
    params.fpr = ldexp(1, -(int)width);
    return params;
}

mmb_build_options limited_to(uint64_t memory, uint64_t threads)
{
    mmb_build_options options = MMB_BUILD_OPTIONS_INIT;
    options.memory = memory;
    options.threads = threads;
    return options;
}

uint64_t field_of(const mmb_set *set, const char *name)
{
    uint64_t value = 0;
    const char *each;
    for (size_t i = 0; (each = mmb_get_field(set, i, &value)) && strcmp(each, name) != 0;)
        i++;
    cr_assert_not_null(each, "no field is named %s", name);
    return value;
}

void assert_holds(const char *path, const int64_t *values, size_t count)
{
    mmb_set *set = open_set(path);
    cr_assert_eq(count_members(set), count);
    if (count > 0)
        cr_assert_eq(count_found(set, values, count), count, "one of %zu keys is missed", count);
    assert_verifies(set);
    close_set(set);
}
