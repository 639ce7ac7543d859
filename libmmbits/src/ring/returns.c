#include "ring/returns.h"

#include "core/error.h"
#include "ring/failover.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* Bounds the work of adding a node that was never in the ring. */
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
    uint64_t before_removals; /* The version before the earliest of those removals, or 0. */
    bool shared_anew;
};

static void undo_for_node(struct search *search, const mmb_ring_record *record,
                          const mmb_member *change, uint16_t node)
{
    const bool absent = record->action == MMB_RING_ADD;
    search->absent_count = search->absent_count - search->absent[node] + absent;
    search->absent[node] = absent;
    if (absent || !search->joins[node] || search->has_left[node])
        return;
    search->has_left[node] = true;
    search->before_removals = record->version - 1;
    if (search->restore_zones)
        search->today->members[node].zone =
            memcpy(search->found->zones[node], change->zone, strlen(change->zone) + 1);
}

static void undo(struct search *search, const mmb_ring_record *record)
{
    const mmb_ring_action action = record->action;
    search->version = action == MMB_RING_REVERT ? record->reverted_to : record->version - 1;
    search->shared_anew |= action == MMB_RING_SET || action == MMB_RING_REBALANCE;
    if (action != MMB_RING_ADD && action != MMB_RING_REMOVE)
        return;
    for (uint32_t i = 0; i < record->changes.count; i++) {
        const mmb_member *change = &record->changes.members[i];
        const uint16_t node = mmb_roster_find(search->today, change->name);
        if (node != MMB_GONE)
            undo_for_node(search, record, change, node);
    }
}

static mmb_status search_back(struct search *search, const mmb_ledger *ledger, mmb_error *err)
{
    mmb_status status = MMB_OK;
    for (int left = MOST_VERSIONS_SEARCHED;
         status == MMB_OK && left > 0 && search->absent_count > 0 && search->version > 1; left--) {
        mmb_ring_record record;
        status = mmb_replay_read_record(ledger, search->version, &record, err);
        if (status == MMB_OK)
            undo(search, &record);
        mmb_ring_record_free(&record);
    }
    return status == MMB_ERR_DAMAGED ? MMB_OK : status;
}

static mmb_status read_claims(const struct search *search, mmb_replay *then, mmb_error *err)
{
    mmb_return *found = search->found;
    const mmb_roster *today = search->today;
    mmb_roster_match(&then->roster, today, then->renumbered);
    MMB_TRY(mmb_fail_over(then, then->renumbered, found->claimants, err));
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

static mmb_status find(struct search *search, const mmb_ledger *ledger, mmb_error *err)
{
    MMB_TRY(search_back(search, ledger, err));
    const uint64_t version = search->absent_count == 0 ? search->version : search->before_removals;
    if (version == 0)
        return MMB_OK;

    mmb_replay *then;
    mmb_status status = mmb_replay_load(ledger, version, &then, err);
    if (status == MMB_OK)
        status = read_claims(search, then, err);
    mmb_replay_free(then);
    return status == MMB_ERR_DAMAGED ? MMB_OK : status;
}

mmb_status mmb_find_return(const mmb_ledger *ledger, const mmb_roster *joining, mmb_roster *after,
                           bool restore_zones, mmb_return *found, mmb_error *err)
{
    struct search *search = calloc(1, sizeof *search);
    if (!search)
        return MMB_FAIL_MEMORY(err);
    search->today = after;
    search->found = found;
    search->restore_zones = restore_zones;
    search->version = ledger->head.latest;
    search->absent_count = joining->count;
    for (uint32_t i = 0; i < joining->count; i++) {
        const uint16_t node = mmb_roster_find(after, joining->members[i].name);
        search->joins[node] = search->absent[node] = true;
    }

    memset(found->claimants, 0xFF, sizeof found->claimants);
    found->fair = false;
    const mmb_status status = find(search, ledger, err);
    free(search);
    return status;
}
