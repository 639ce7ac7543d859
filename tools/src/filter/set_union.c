#include "filter/set_union.h"

#include "input/hosts.h"
#include "input/work.h"
#include "output/message.h"
#include "process/process.h"
#include "sets/open.h"

#include <mmbits/inspect.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

bool set_union_start(struct set_union *sets, const struct set_list *list, mmb_key_rule keys,
                     uint32_t flags)
{
    *sets = (struct set_union){.followers = calloc(list->count, sizeof *sets->followers)};
    if (!sets->followers)
        return complain("out of memory");
    if (list->count > 1)
        raise_descriptor_limit();

    for (size_t i = 0; i < list->count; i++) {
        struct follower *follower = &sets->followers[i];
        if (!follower_start(follower, list->sets[i].path, keys, flags))
            return false;
        sets->count++;

        /* The rule decides how a line is split into keys, which is done once for all. */
        sets->rule = sets->followers[0].params.keys;
        if (follower->params.keys != sets->rule &&
            !(takes_names(follower->params.keys) && takes_names(sets->rule)))
            return complain("%s holds %s keys and %s holds %s keys; the sets must share a key rule",
                            sets->followers[0].path, mmb_key_rule_name(sets->rule), follower->path,
                            mmb_key_rule_name(follower->params.keys));
    }
    return true;
}

void set_union_end(struct set_union *sets)
{
    for (size_t i = 0; i < sets->count; i++)
        follower_end(&sets->followers[i]);
    free(sets->followers);
}

void set_union_update(const struct set_union *sets)
{
    for (size_t i = 0; i < sets->count; i++)
        follower_update(&sets->followers[i]);
}

static bool may_hold_ipv6(mmb_set *set)
{
    const mmb_params params = params_of(set);
    mmb_info info = MMB_INFO_INIT;

    if (stores_ranges(&params))
        return mmb_get_info(set, &info, NULL) != MMB_OK || info.ipv6_ranges;
    return !params.span;
}

bool set_union_may_hold_ipv6(const struct set_union *sets)
{
    for (size_t i = 0; i < sets->count; i++) {
        if (!sets->followers[i].own)
            return true;
        mmb_set *set = mmb_follower_acquire(sets->followers[i].own);
        const bool may = may_hold_ipv6(set);
        mmb_follower_release(set);
        if (may)
            return true;
    }
    return false;
}

_Static_assert(MMB_NO == 0 && (MMB_YES & MMB_INVALID) == 0, "answers are joined as bits");

static void join_answers(mmb_answer *restrict answers, const mmb_answer *restrict more,
                         size_t count)
{
    for (size_t i = 0; i < count; i++)
        answers[i] =
            (mmb_answer)(((answers[i] | more[i]) & MMB_YES) | (answers[i] & more[i] & MMB_INVALID));
}

/* One of `keys` and `values` is NULL. */
static mmb_status ask(const struct set_union *sets, const mmb_key *keys, const int64_t *values,
                      size_t count, mmb_answer *answers, mmb_answer *rows, mmb_error *error)
{
    mmb_answer later[MAX(BATCH_SIZE, VALUE_BATCH_SIZE)];

    for (size_t i = 0; i < sets->count; i++) {
        struct follower *follower = &sets->followers[i];
        mmb_answer *own = i == 0 ? answers : later;
        mmb_status status = keys ? follower_has_many(follower, keys, count, own, error)
                                 : follower_has_ints(follower, values, count, own, error);
        if (status != MMB_OK && status != MMB_ERR_KEY)
            return status;
        if (rows)
            memcpy(rows + i * count, own, count * sizeof *own);
        if (i > 0)
            join_answers(answers, own, count);
    }
    return MMB_OK;
}

mmb_status set_union_has_many(const struct set_union *sets, const mmb_key *keys, size_t count,
                              mmb_answer *answers, mmb_answer *rows, mmb_error *error)
{
    return ask(sets, keys, NULL, count, answers, rows, error);
}

mmb_status set_union_has_ints(const struct set_union *sets, const int64_t *values, size_t count,
                              mmb_answer *answers, mmb_error *error)
{
    return ask(sets, NULL, values, count, answers, NULL, error);
}
