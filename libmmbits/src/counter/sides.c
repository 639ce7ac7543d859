/* The end of side 0, which is when a shortlist can be made. */
#include "counter/counter.h"

/* Values are left out: they come out in order, and narrow ones share the arenas. */
static bool could_use_shortlist(const mmb_counter *counter)
{
    const mmb_set_operation operation = counter->options.operation;
    return (operation == MMB_INTERSECTION || operation == MMB_DIFFERENCE) &&
           !mmb_rule_has_values(counter->hasher.rule) && mmb_counter_spilled(counter) == 0;
}

static mmb_status make_shortlist_if_it_fits(mmb_counter *counter, mmb_error *err)
{
    mmb_shortlist *list = &counter->shortlist;
    list->workspaces = counter->partitions;
    list->workspace_count = counter->workspaces.count;
    list->folds_case = mmb_folds_case(&counter->hasher);
    for (unsigned i = 0; i < counter->workspaces.count; i++)
        list->record_count += counter->each[i].hashed_records;
    if (mmb_shortlist_memory(list) > mmb_counter_memory_left(counter) - MMB_MIB)
        return MMB_OK;
    return mmb_shortlist_build(list, (unsigned)counter->options.threads, err);
}

mmb_status mmb_counter_end_first_side(mmb_counter *counter, mmb_error *err)
{
    MMB_TRY(mmb_check_unfinished(counter, err));
    MMB_TRY(mmb_workspaces_check(&counter->workspaces, err));
    if (counter->options.question != MMB_ASK_SETS || counter->first_side_ended ||
        counter->second_side_begun)
        return MMB_FAIL(err, MMB_ERR_ARGUMENT,
                        "only a set operation's side 0 can end: once, and before side 1 begins");
    counter->first_side_ended = true;
    if (!could_use_shortlist(counter))
        return MMB_OK;

    /* Half an index would take keys without a trace, so every workspace must refuse them. */
    mmb_error why;
    if (make_shortlist_if_it_fits(counter, &why) == MMB_OK)
        return MMB_OK;
    for (unsigned i = 0; i < counter->workspaces.count; i++)
        *mmb_workspace_failure(&counter->workspaces, i) = why;
    return mmb_pass_error(err, &why);
}
