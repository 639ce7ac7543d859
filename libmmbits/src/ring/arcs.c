#include "ring/arcs.h"

#include "core/bytes.h"
#include "core/error.h"
#include "core/hash.h"

#include <inttypes.h>
#include <stdlib.h>

struct claim {
    int64_t deficit; /* The exact share less the quota, in arcs times the total weight. */
    uint32_t held;
    uint32_t quota;
    uint32_t most;
};

struct workspace {
    struct claim claims[MMB_MAX_NODES];
    struct claim *heap[MMB_MAX_NODES]; /* Those that may have more, the most deserving first. */
    uint32_t heap_size;
    uint16_t order[MMB_ARCS];
};

void mmb_arcs_renumber(uint16_t owners[MMB_ARCS], const uint16_t *renumbered)
{
    for (size_t arc = 0; arc < MMB_ARCS; arc++)
        owners[arc] = renumbered[owners[arc]];
}

/* Between equals, letting a node keep an arc saves a move. */
static bool deserves_more(const struct claim *a, const struct claim *b)
{
    if (a->deficit != b->deficit)
        return a->deficit > b->deficit;
    if ((a->quota < a->held) != (b->quota < b->held))
        return a->quota < a->held;
    return a < b;
}

static void sift_down(struct workspace *work, uint32_t at)
{
    struct claim **heap = work->heap;
    for (uint32_t child; (child = 2 * at + 1) < work->heap_size; at = child) {
        if (child + 1 < work->heap_size && deserves_more(heap[child + 1], heap[child]))
            child++;
        if (!deserves_more(heap[child], heap[at]))
            return;
        struct claim *parent = heap[at];
        heap[at] = heap[child];
        heap[child] = parent;
    }
}

/* The nodes that a change does not name may only lose arcs if the total weight rose, and only gain
 * if it fell. Rounding alone would have some do each, and so trade arcs among themselves. */
static uint32_t open_claims(struct workspace *work, const mmb_roster *after,
                            const mmb_roster *changes, uint64_t weight_before, uint64_t total)
{
    uint32_t granted = 0;
    const mmb_member *change = changes->members;
    const mmb_member *end = change + changes->count;
    for (uint32_t i = 0; i < after->count; i++) {
        const mmb_member *member = &after->members[i];
        while (change < end && strcmp(change->name, member->name) < 0)
            change++;
        const bool named = change < end && strcmp(change->name, member->name) == 0;

        struct claim *claim = &work->claims[i];
        claim->quota = named || total > weight_before ? 1 : claim->held;
        claim->most = named || total < weight_before ? MMB_ARCS : claim->held;
        claim->deficit = (int64_t)member->weight * MMB_ARCS - (int64_t)(claim->quota * total);
        granted += claim->quota;
        if (claim->quota < claim->most)
            work->heap[work->heap_size++] = claim;
    }
    return granted;
}

/* Each arc goes to the node that is furthest below its share. */
static void grant_quotas(struct workspace *work, uint32_t granted, uint64_t total)
{
    for (uint32_t at = work->heap_size / 2; at-- > 0;)
        sift_down(work, at);
    for (; granted < MMB_ARCS; granted++) {
        struct claim *first = work->heap[0];
        first->deficit -= (int64_t)total;
        if (++first->quota == first->most)
            work->heap[0] = work->heap[--work->heap_size];
        sift_down(work, 0);
    }
}

/* Random order scatters a node's arcs, so that its keys' replicas spread over all the others. */
static void hand_over(struct workspace *work, uint16_t owners[MMB_ARCS], uint64_t seed)
{
    for (uint32_t i = 0; i < MMB_ARCS; i++) {
        const uint64_t other = mmb_reduce(mmb_next_random(&seed), i + 1);
        work->order[i] = work->order[other];
        work->order[other] = (uint16_t)i;
    }

    struct claim *claims = work->claims;
    uint16_t taker = 0;
    for (uint32_t i = 0; i < MMB_ARCS; i++) {
        uint16_t *owner = &owners[work->order[i]];
        if (*owner != MMB_GONE) {
            if (claims[*owner].held <= claims[*owner].quota)
                continue;
            claims[*owner].held--;
        }
        while (claims[taker].held >= claims[taker].quota)
            taker++;
        claims[taker].held++;
        *owner = taker;
    }
}

mmb_status mmb_arcs_rebalance(uint16_t owners[MMB_ARCS], const mmb_roster *after,
                              const mmb_roster *changes, uint64_t weight_before, uint64_t seed,
                              const char *path, mmb_error *err)
{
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
        if (owners[arc] != MMB_GONE)
            work->claims[owners[arc]].held++;

    /* Every version that this library writes gives each node an arc, so that the claims fit. */
    const uint32_t granted = open_claims(work, after, changes, weight_before, total);
    if (granted <= MMB_ARCS) {
        grant_quotas(work, granted, total);
        hand_over(work, owners, seed);
    }
    free(work);
    if (granted > MMB_ARCS)
        return MMB_FAIL(err, MMB_ERR_DAMAGED, "%s: damaged: a node has no arc", path);
    return MMB_OK;
}
