#include "ring/returns.h"

#include "core/error.h"
#include "ring/failover.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* For one removal. It bounds the work of adding a node that was never in the ring. */
    MOST_VERSIONS_SEARCHED = 1000
};

/* It goes back through the history, following which of today's nodes are in the ring. */
struct search {
    mmb_roster *today;
    mmb_return *found;
    bool restore_zones;
    bool joins[MMB_MAX_NODES];
    bool has_left[MMB_MAX_NODES]; /* It joins, and its latest removal has been found. */
    bool absent[MMB_MAX_NODES];
    uint32_t absent_count;

    uint64_t version;
    int versions_left;
    uint64_t before_removals; /* The version before the earliest of those removals, or 0. */
    bool shared_anew;
};

static void set_absent(struct search *search, uint16_t node, bool absent)
{
    /* In a rolling restart each removal leads on to an earlier one, however many nodes there are.
     */
    if (search->absent[node] && !absent)
        search->versions_left = MOST_VERSIONS_SEARCHED;
    search->absent_count = search->absent_count - search->absent[node] + absent;
    search->absent[node] = absent;
}

static bool is_sought(const struct search *search, uint16_t node)
{
    return node != MMB_GONE && search->joins[node] && !search->has_left[node];
}

/* The node was in the ring, in this zone, at the version that the search has reached. */
static void find_present(struct search *search, uint16_t node, const char *zone)
{
    set_absent(search, node, false);
    if (!is_sought(search, node))
        return;
    search->has_left[node] = true;
    search->before_removals = search->version;
    if (search->restore_zones)
        search->today->members[node].zone =
            memcpy(search->found->zones[node], zone, strlen(zone) + 1);
}

static void undo_change(struct search *search, const mmb_ring_record *record)
{
    const mmb_ring_action action = record->action;
    search->version--;
    search->shared_anew |= action == MMB_RING_SET || action == MMB_RING_REBALANCE;
    for (uint32_t i = 0; i < record->changes.count; i++) {
        const mmb_member *change = &record->changes.members[i];
        const uint16_t node = mmb_roster_find(search->today, change->name);
        if (node != MMB_GONE && action == MMB_RING_ADD)
            set_absent(search, node, true);
        if (node != MMB_GONE && action == MMB_RING_REMOVE)
            find_present(search, node, change->zone);
    }
}

/* A revert that took a joining node out is its removal. Otherwise the history that counts is that
 * of the version that it brought back. */
static mmb_status undo_revert(struct search *search, const mmb_ring_db *db, uint64_t target,
                              mmb_error *err)
{
    mmb_replay *before;
    const mmb_status status = mmb_replay_load(db, search->version - 1, &before, err);
    bool removed = false;
    if (status == MMB_OK) {
        mmb_roster_match(&before->roster, search->today, before->renumbered);
        for (uint32_t i = 0; i < before->roster.count; i++)
            removed |= is_sought(search, before->renumbered[i]);
    }

    search->version = removed ? search->version - 1 : target;
    for (uint16_t node = 0; removed && node < search->today->count; node++) {
        const uint16_t old = mmb_roster_find(&before->roster, search->today->members[node].name);
        if (old == MMB_GONE)
            set_absent(search, node, true);
        else
            find_present(search, node, before->roster.members[old].zone);
    }
    mmb_replay_free(before);
    return status;
}

static mmb_status read_claims(const struct search *search, mmb_replay *then, mmb_error *err)
{
    mmb_return *found = search->found;
    const mmb_roster *today = search->today;
    mmb_roster_match(&then->roster, today, then->renumbered);
    MMB_TRY(mmb_fail_over(then, found->claimants, err));
    for (size_t arc = 0; arc < MMB_ARCS; arc++)
        if (!search->joins[found->claimants[arc]])
            found->claimants[arc] = MMB_GONE;

    uint32_t unchanged = 0;
    for (uint32_t node = 0; node < then->roster.count; node++)
        unchanged +=
            then->renumbered[node] != MMB_GONE &&
            then->roster.members[node].weight == today->members[then->renumbered[node]].weight;
    found->fair = unchanged == today->count && !search->shared_anew;
    return MMB_OK;
}

static mmb_status find(struct search *search, const mmb_ring_db *db, mmb_error *err)
{
    mmb_status status = MMB_OK;
    while (status == MMB_OK && search->absent_count > 0 && search->version > 1 &&
           search->versions_left-- > 0) {
        mmb_ring_record record;
        status = mmb_replay_read_record(db, search->version, &record, err);
        const uint64_t target = record.reverted_to;
        if (status == MMB_OK && !target)
            undo_change(search, &record);
        mmb_ring_record_free(&record);
        if (status == MMB_OK && target)
            status = undo_revert(search, db, target, err);
    }
    if (status != MMB_ERR_DAMAGED)
        MMB_TRY(status);

    const uint64_t version = search->absent_count == 0 ? search->version : search->before_removals;
    if (version == 0)
        return MMB_OK;

    mmb_replay *then;
    status = mmb_replay_load(db, version, &then, err);
    if (status == MMB_OK)
        status = read_claims(search, then, err);
    mmb_replay_free(then);
    return status == MMB_ERR_DAMAGED ? MMB_OK : status;
}

mmb_status mmb_find_return(const mmb_ring_db *db, const mmb_roster *joining, mmb_roster *after,
                           bool restore_zones, mmb_return *found, mmb_error *err)
{
    struct search *search = calloc(1, sizeof *search);
    if (!search)
        return MMB_FAIL_MEMORY(err);
    search->today = after;
    search->found = found;
    search->restore_zones = restore_zones;
    search->version = db->head.latest;
    search->versions_left = MOST_VERSIONS_SEARCHED;
    search->absent_count = joining->count;
    for (uint32_t i = 0; i < joining->count; i++) {
        const uint16_t node = mmb_roster_find(after, joining->members[i].name);
        search->joins[node] = search->absent[node] = true;
    }

    memset(found->claimants, 0xFF, sizeof found->claimants);
    found->fair = false;
    const mmb_status status = find(search, db, err);
    free(search);
    return status;
}
