/* For filter --which: the sets that hold some key of a line. Each thread has its own. */
#ifndef TOOLS_FILTER_WHICH_H
#define TOOLS_FILTER_WHICH_H

#include "filter/set_list.h"
#include "input/work.h"

#include <mmbits/set.h>

struct which {
    const struct set_list *list;
    mmb_answer *rows; /* For set_union_has_many to fill. */
    bool *matched;    /* For each set, by the line so far. */
    bool *repeats;    /* For each set: it is an earlier one under another name. */
};

/* For one block. False if memory is short; call which_end even then. */
bool which_start(struct which *which, const struct set_list *list);
void which_end(struct which *which);

/* Takes in the answers to the batch's keys from `first` up to `end`, which are of one line. */
void which_note(struct which *which, const struct batch *batch, size_t first, size_t end);

/* Prints the names of the sets that have matched and a tab, and starts a new line's. */
void which_print(struct which *which, struct work *work);

/* A take_header that gives the names a column. */
void which_print_header(void *context, struct work *work, const struct line *header);

#endif
