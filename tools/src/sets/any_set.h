/* A set to ask: an mmbits file, or another tool's filter. */
#ifndef TOOLS_SETS_ANY_SET_H
#define TOOLS_SETS_ANY_SET_H

#include "options/params.h"

#include <mmbits/foreign.h>

/* One of the two handles is NULL. */
struct any_set {
    mmb_set *own;
    mmb_foreign *foreign;
    mmb_params params;   /* Of a foreign filter, only the kind and the key rule. */
    bool funnel_unknown; /* It is Guava's, and nobody has said how its keys were hashed. */
};

/* Fills an mmb_key_rule, for any_set_open. */
#define KEYS_OPTION(offset)                                                                        \
    {                                                                                              \
        "keys", 0, "RULE", "a foreign FILE's keys: hex, or int for Guava's longs", read_key_rule,  \
            offset                                                                                 \
    }

/* `keys` is zero, or the rule that the file must have. `flags` are MMB_OPEN_*. These two return
 * false after reporting a failure. */
bool any_set_open(struct any_set *set, const char *path, mmb_key_rule keys, uint32_t flags);
bool any_set_close(const struct any_set *set);

mmb_status any_set_has_many(const struct any_set *set, const mmb_key *keys, size_t count,
                            mmb_answer *answers, mmb_error *error);

/* For a set whose funnel is unknown. If most of the keys are integers, this says what they cost. */
void warn_of_integers(const char *path, const mmb_key *keys, size_t count);

#endif
