#include "ring/arcs.h"

#include "core/bytes.h"
#include "core/error.h"
#include "core/hash.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    LONGEST_CUT = 64 /* In arcs. */
};

struct share {
    int64_t deficit; /* The exact share less the quota, in arcs times the total weight. */
    uint32_t held;
    uint32_t quota;
    uint32_t most;
    uint32_t claimed; /* Of the arcs that it holds, by nodes that return. */
    int32_t cuts;     /* That its runs of arcs may still get. */
};

struct workspace {
    struct share shares[MMB_MAX_NODES];
    struct share *heap[MMB_MAX_NODES]; /* Those that may have more, the most deserving first. */
    uint32_t heap_size;
    uint16_t order[MMB_ARCS];
    uint16_t givers[MMB_ARCS];
    bool joins_next[MMB_ARCS]; /* A freed arc that goes to the same node as the next. */
};

void mmb_arcs_renumber(uint16_t owners[MMB_ARCS], const uint16_t *renumbered)
{
    for (size_t arc = 0; arc < MMB_ARCS; arc++)
        owners[arc] = renumbered[owners[arc]];
}

/* Between equals, letting a node keep an arc saves a move, and a claimed arc should go back. */
static bool deserves_more(const struct share *a, const struct share *b)
{
    if (a->deficit != b->deficit)
        return a->deficit > b->deficit;
    if ((a->quota < a->held) != (b->quota < b->held))
        return a->quota < a->held;
    if (a->claimed != b->claimed)
        return a->claimed < b->claimed;
    return a < b;
}

static void sift_down(struct workspace *work, uint32_t at)
{
    struct share **heap = work->heap;
    for (uint32_t child; (child = 2 * at + 1) < work->heap_size; at = child) {
        if (child + 1 < work->heap_size && deserves_more(heap[child + 1], heap[child]))
            child++;
        if (!deserves_more(heap[child], heap[at]))
            return;
        struct share *parent = heap[at];
        heap[at] = heap[child];
        heap[child] = parent;
    }
}

/* The nodes that a change does not name may only lose arcs if the total weight rose, and only gain
 * if it fell. Rounding alone would have some do each, and so trade arcs among themselves. */
static uint32_t open_shares(struct workspace *work, const mmb_sharing *sharing, uint64_t total)
{
    const mmb_roster *after = sharing->after;
    const uint64_t weight_before = sharing->weight_before;
    uint32_t granted = 0;
    for (uint32_t i = 0; i < after->count; i++) {
        const mmb_member *member = &after->members[i];
        const bool named = mmb_roster_find(sharing->named, member->name) != MMB_GONE;

        struct share *share = &work->shares[i];
        share->quota = named || total > weight_before ? 1 : share->held;
        share->most = named || total < weight_before ? MMB_ARCS : share->held;
        share->deficit = (int64_t)member->weight * MMB_ARCS - (int64_t)(share->quota * total);
        granted += share->quota;
        if (share->quota < share->most)
            work->heap[work->heap_size++] = share;
    }
    return granted;
}

/* Each arc goes to the node that is furthest below its share. */
static void grant_quotas(struct workspace *work, uint32_t granted, uint64_t total)
{
    for (uint32_t at = work->heap_size / 2; at-- > 0;)
        sift_down(work, at);
    for (; granted < MMB_ARCS; granted++) {
        struct share *first = work->heap[0];
        first->deficit -= (int64_t)total;
        if (++first->quota == first->most)
            work->heap[0] = work->heap[--work->heap_size];
        sift_down(work, 0);
    }
}

/* Random order scatters a node's arcs, so that its keys' replicas spread over all the others. */
static void shuffle_arcs(struct workspace *work, uint64_t seed)
{
    for (uint32_t i = 0; i < MMB_ARCS; i++) {
        const uint64_t other = mmb_reduce(mmb_next_random(&seed), i + 1);
        work->order[i] = work->order[other];
        work->order[other] = (uint16_t)i;
    }
}

static void hand_back(struct workspace *work, uint16_t owners[MMB_ARCS], const uint16_t *claimants)
{
    for (uint32_t i = 0; i < MMB_ARCS; i++) {
        const uint16_t arc = work->order[i];
        if (claimants[arc] == MMB_GONE)
            continue;
        struct share *giver = &work->shares[owners[arc]];
        struct share *taker = &work->shares[claimants[arc]];
        if (giver->held > giver->quota && taker->held < taker->quota) {
            giver->held--;
            taker->held++;
            owners[arc] = claimants[arc];
        }
    }
}

static bool has_surplus(const struct workspace *work, uint16_t node)
{
    return node != MMB_GONE && work->shares[node].held > work->shares[node].quota;
}

/* Some of a node's arcs lie side by side by chance, and those pairs stay. So do as many as one
 * removal makes, and a margin, so that a spare does not take the arcs that a node will return to.
 */
static void count_cuts(struct workspace *work, const uint16_t owners[MMB_ARCS], uint32_t node_count)
{
    for (struct share *share = work->shares; share < work->shares + node_count; share++) {
        const uint64_t held = share->held;
        share->cuts = -(int32_t)(held * held / MMB_ARCS + held / node_count + held / 64);
    }
    for (uint32_t arc = 0; arc < MMB_ARCS; arc++)
        if (owners[arc] != MMB_GONE && owners[arc] == owners[(uint16_t)(arc + 1)])
            work->shares[owners[arc]].cuts++;
}

/* Removals join arcs into runs. This cuts them again, as a new point does under ketama: it frees a
 * run from its start to a random arc. Single arcs from the middle of runs would make their new
 * owner the next replica of far more keys than it owns. */
static void cut_runs(struct workspace *work, uint16_t owners[MMB_ARCS])
{
    memcpy(work->givers, owners, sizeof work->givers);
    for (uint32_t i = 0; i < MMB_ARCS; i++) {
        const uint16_t last = work->order[i];
        const uint16_t giver = work->givers[last];
        if (work->givers[(uint16_t)(last + 1)] != giver || !has_surplus(work, giver) ||
            work->shares[giver].cuts-- <= 0)
            continue;
        work->joins_next[last] = false;
        for (uint16_t arc = last, length = 0;
             length < LONGEST_CUT && owners[arc] == giver && has_surplus(work, giver);
             arc--, length++) {
            work->shares[giver].held--;
            work->joins_next[arc] = arc != last;
            owners[arc] = MMB_GONE;
        }
    }
}

static void hand_over(struct workspace *work, uint16_t owners[MMB_ARCS])
{
    struct share *shares = work->shares;
    uint16_t taker = 0;
    for (uint32_t i = 0; i < MMB_ARCS; i++) {
        uint16_t arc = work->order[i];
        if (has_surplus(work, owners[arc]))
            shares[owners[arc]].held--;
        else if (owners[arc] != MMB_GONE || work->joins_next[arc])
            continue;
        do {
            while (shares[taker].held >= shares[taker].quota)
                taker++;
            shares[taker].held++;
            owners[arc--] = taker;
        } while (work->joins_next[arc]);
    }
}

mmb_status mmb_arcs_share_out(uint16_t owners[MMB_ARCS], const mmb_sharing *sharing,
                              const char *path, mmb_error *err)
{
    const mmb_roster *after = sharing->after;
    const uint64_t total = mmb_total_weight(after);
    for (uint32_t i = 0; i < after->count; i++)
        if ((uint64_t)after->members[i].weight * MMB_ARCS < total)
            return MMB_FAIL(err, MMB_ERR_ARGUMENT,
                            "%s: the weight of '%s' would be less than 1/65536 of the total, "
                            "%" PRIu64 ", which is the smallest share; use closer weights",
                            path, after->members[i].name, total);

    struct workspace *work = calloc(1, sizeof *work);
    if (!work)
        return MMB_FAIL_MEMORY(err);
    for (size_t arc = 0; arc < MMB_ARCS; arc++)
        if (owners[arc] != MMB_GONE) {
            work->shares[owners[arc]].held++;
            work->shares[owners[arc]].claimed +=
                sharing->claimants && sharing->claimants[arc] != MMB_GONE;
        }

    /* Every version that this library writes gives each node an arc, so that the quotas fit. */
    const uint32_t granted = open_shares(work, sharing, total);
    if (granted <= MMB_ARCS) {
        grant_quotas(work, granted, total);
        shuffle_arcs(work, ~sharing->seed);
        if (sharing->claimants)
            hand_back(work, owners, sharing->claimants);
        count_cuts(work, owners, after->count);
        cut_runs(work, owners);
        shuffle_arcs(work, sharing->seed);
        hand_over(work, owners);
    }
    free(work);
    if (granted > MMB_ARCS)
        return MMB_FAIL(err, MMB_ERR_DAMAGED, "%s: damaged: a node has no arc", path);
    return MMB_OK;
}

bool mmb_arcs_give_back(uint16_t owners[MMB_ARCS], const uint16_t claimants[MMB_ARCS],
                        uint32_t node_count)
{
    bool owns_arc[MMB_MAX_NODES] = {0};
    for (size_t arc = 0; arc < MMB_ARCS; arc++)
        owns_arc[claimants[arc] != MMB_GONE ? claimants[arc] : owners[arc]] = true;
    if (memchr(owns_arc, false, node_count))
        return false;

    for (size_t arc = 0; arc < MMB_ARCS; arc++)
        if (claimants[arc] != MMB_GONE)
            owners[arc] = claimants[arc];
    return true;
}
