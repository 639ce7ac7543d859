/* Several followed sets that are asked as one, from any number of threads. */
#ifndef TOOLS_FILTER_SET_UNION_H
#define TOOLS_FILTER_SET_UNION_H

#include "filter/set_list.h"
#include "sets/follower.h"

struct set_union {
    struct follower *followers; /* In the order of the list, whose paths they borrow. */
    size_t count;
    mmb_key_rule rule; /* Of all, but that some may hold hosts and others domains. */
};

/* As follower_start, for a list that is not empty. Call set_union_end even after a failure. */
bool set_union_start(struct set_union *sets, const struct set_list *list, mmb_key_rule keys,
                     uint32_t flags);
void set_union_end(struct set_union *sets);

/* As follower_update. */
void set_union_update(const struct set_union *sets);

/* Whether some set, as it is now, may hold an IPv6 address. */
bool set_union_may_hold_ipv6(const struct set_union *sets);

/* For one of the reader's batches. A key is present if any set has it, and invalid only if it is so
 * for all. The status is MMB_OK even then. `rows` gets each set's own answers, `count` to a set; it
 * may be NULL. */
mmb_status set_union_has_many(const struct set_union *sets, const mmb_key *keys, size_t count,
                              mmb_answer *answers, mmb_answer *rows, mmb_error *error);
mmb_status set_union_has_ints(const struct set_union *sets, const int64_t *values, size_t count,
                              mmb_answer *answers, mmb_error *error);

#endif
