/* Opening and closing sets, for commands. A call that fails has reported why. */
#ifndef TOOLS_SETS_OPEN_H
#define TOOLS_SETS_OPEN_H

#include <mmbits/set.h>

/* `flags` are MMB_OPEN_*. From here on, losing the mapped file ends the command with a message. */
mmb_set *open_set(const char *path, uint32_t flags);
mmb_set *open_set_with(const char *path, const mmb_open_options *options);
bool close_set(mmb_set *set);

/* For a command that only asks, and so also takes another tool's filter, compressed or not. `keys`
 * is zero, or the rule that the file must have. */
mmb_set *open_any_set(const char *path, mmb_key_rule keys, uint32_t flags);

/* Whether nobody has said how the keys of such a filter were hashed. */
bool funnel_is_unknown(const mmb_params *params, mmb_key_rule keys);

/* For a set of which that is so. If most of the keys are integers, this says what they cost. */
void warn_of_integers(const char *path, const mmb_key *keys, size_t count);

mmb_params params_of(const mmb_set *set);

/* The values that a bitmap or tally can hold. */
mmb_range span_of(const mmb_params *params);

/* What a query answers for a key that is found: "yes" or "maybe". */
const char *yes_of(mmb_kind kind);

/* What a set of integers or addresses holds: "values" or "addresses". */
const char *values_noun(mmb_key_rule rule);

/* What a filter is made of: "bits" or "counters". */
const char *positions_noun(mmb_kind kind);

/* Whether the calls for int64_t values work under this rule. */
bool takes_integers(mmb_key_rule rule);

/* Whether the set keeps its members as ranges, of any width, which mmb_info then counts. */
bool stores_ranges(const mmb_params *params);

/* False after reporting that the set cannot name its members, which `need` does. */
bool check_keeps_keys(const mmb_set *set, const char *path, const char *need);

#endif
