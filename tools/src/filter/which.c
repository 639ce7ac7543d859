#include "filter/which.h"

#include <stdlib.h>
#include <string.h>

bool which_start(struct which *which, const struct set_list *list)
{
    *which = (struct which){
        .list = list,
        .rows = reallocarray(NULL, list->count, BATCH_SIZE * sizeof *which->rows),
        .matched = calloc(list->count, sizeof *which->matched),
        .repeats = calloc(list->count, sizeof *which->repeats),
    };
    if (!which->rows || !which->matched || !which->repeats)
        return false;
    for (size_t i = 0; i < list->count; i++)
        which->repeats[i] = set_list_repeats(list, i);
    return true;
}

void which_end(struct which *which)
{
    free(which->rows);
    free(which->matched);
    free(which->repeats);
}

void which_note(struct which *which, const struct batch *batch, size_t first, size_t end)
{
    for (size_t i = 0; i < which->list->count; i++)
        if (memchr(which->rows + i * batch->key_count + first, MMB_YES, end - first))
            which->matched[i] = true;
}

void which_print(struct which *which, struct work *work)
{
    const struct listed_set *sets = which->list->sets;
    bool named = false;

    for (size_t i = 0; i < which->list->count; i++) {
        /* Two links move to a new file one after the other, so for a moment they may disagree. */
        if (!which->matched[i] || (which->repeats[i] && which->matched[sets[i].first_link]))
            continue;
        if (named)
            work_print(work, ",", 1);
        work_print(work, sets[i].name, strlen(sets[i].name));
        named = true;
    }
    work_print(work, "\t", 1);
    memset(which->matched, 0, which->list->count * sizeof *which->matched);
}

void which_print_header(void *context, struct work *work, const struct line *header)
{
    static const char column[] = "sets\t";

    work_print(work, column, sizeof column - 1);
    work_print_header(context, work, header);
}
