/* The options that say what kind of set to make. */
#ifndef TOOLS_OPTIONS_PARAMS_H
#define TOOLS_OPTIONS_PARAMS_H

#include "options/parser.h"

#include <mmbits/set.h>

struct param_settings {
    mmb_params params; /* Zero where no option was given. */
    bool ignore_case;
    bool has_seed;
    bool seed_is_random;
    const char *like;
};

/* Fills a struct param_settings. */
extern const struct option_group param_options;

option_reader read_key_rule;        /* Fills an mmb_key_rule. */
option_reader read_single_key_rule; /* The same, where a key can stand only for itself. */
option_reader read_fpr;             /* Fills a double. */
option_reader read_positive_count;  /* Fills a uint64_t. */
option_reader read_range;           /* LO:HI. Fills an mmb_range, never with an empty one. */

/* The parameters that the options ask for, with the kind and the key rule filled in. `rule`, unless
 * it is zero, is the default of any kind. False after reporting a failure. */
bool params_resolve(const struct param_settings *settings, mmb_key_rule rule, mmb_params *params);

/* False after reporting an option that the set at `path` was not made with. */
bool params_agree(const struct param_settings *settings, const mmb_set *set, const char *path);

/* Fills an mmb_key_rule, for open_any_set. */
#define KEYS_OPTION(offset)                                                                        \
    {                                                                                              \
        "keys", 0, "RULE", "a foreign FILE's keys: hex, or int for Guava's longs", read_key_rule,  \
            offset                                                                                 \
    }

#endif
