/* Printing the members of a set with MMB_TRAIT_LISTS. A call that fails has reported why, unless it
 * was the output that failed. */
#ifndef TOOLS_LIST_MEMBERS_H
#define TOOLS_LIST_MEMBERS_H

#include "list/page.h"

#include <mmbits/set.h>

enum list_form {
    LIST_VALUES,
    LIST_RANGES, /* LO-HI */
    LIST_BLOCKS, /* CIDR */
};

/* Under int, uint and ip. */
bool list_numbers(mmb_set *set, enum list_form form, struct page *page);

/* The members whose count is from `least` to `most`, with `counts` each after its own. */
bool list_by_tally(mmb_set *set, enum list_form form, unsigned least, unsigned most, bool counts,
                   struct page *page);

/* Under the other rules, with `terminator` after each. It stops at a key that holds that. */
bool list_keys(mmb_set *set, const char *path, char terminator, struct page *page);

#endif
