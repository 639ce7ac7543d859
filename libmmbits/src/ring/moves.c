/* The copies of keys that change nodes between two versions. */
#include "core/bytes.h"
#include "core/error.h"
#include "ring/snapshot.h"

#include <stdlib.h>

enum holding {
    NO_COPY,
    OLD_COPY,
    KEPT_COPY
};

struct comparison {
    uint16_t renumbered[MMB_MAX_NODES];
    /* By a node's new number, for the key at hand. Nodes that have left share the last. */
    uint8_t holdings[MMB_MAX_NODES + 1];
    uint32_t takers[MMB_MAX_NODES];
};

static uint8_t *holding_of(struct comparison *work, uint32_t old_node)
{
    const uint16_t node = old_node == MMB_NO_NODE ? MMB_GONE : work->renumbered[old_node];
    return &work->holdings[mmb_min(node, MMB_MAX_NODES)];
}

/* `to` comes with the key's new replicas. */
static void pair_up(struct comparison *work, const uint32_t *from, uint32_t *to, uint32_t replicas)
{
    for (uint32_t i = 0; i < replicas; i++)
        *holding_of(work, from[i]) = OLD_COPY;

    uint32_t *end = work->takers;
    for (uint32_t i = 0; i < replicas && to[i] != MMB_NO_NODE; i++) {
        if (work->holdings[to[i]] == OLD_COPY)
            work->holdings[to[i]] = KEPT_COPY;
        else
            *end++ = to[i];
    }

    const uint32_t *taker = work->takers;
    for (uint32_t i = 0; i < replicas; i++) {
        uint8_t *holding = holding_of(work, from[i]);
        to[i] = *holding == KEPT_COPY ? MMB_NO_NODE : taker < end ? *taker++ : MMB_NO_TAKER;
        *holding = NO_COPY;
    }
}

/* As mmb_locate_batch, but with MMB_NO_NODE for the copies that the ring has too few nodes for. */
static mmb_status locate_copies(const mmb_ring *ring, mmb_batch batch, uint32_t replicas,
                                uint32_t *nodes, mmb_error *err)
{
    const uint32_t held = (uint32_t)mmb_min(replicas, ring->max_replicas);
    const mmb_status status = mmb_locate_batch(ring, batch, held, nodes, err);
    if (held < replicas && (status == MMB_OK || status == MMB_ERR_KEY))
        for (size_t key = batch.count; key-- > 0;)
            for (uint32_t i = replicas; i-- > 0;)
                nodes[key * replicas + i] = i < held ? nodes[key * held + i] : MMB_NO_NODE;
    return status;
}

static mmb_status find_moves(const mmb_ring *before, const mmb_ring *after, mmb_batch batch,
                             uint32_t replicas, uint32_t *from, uint32_t *to, mmb_error *err)
{
    const mmb_ring_params *old = &before->db.head.params;
    const mmb_ring_params *new = &after->db.head.params;
    if (old->keys != new->keys || old->ignore_case != new->ignore_case)
        return MMB_FAIL(err, MMB_ERR_MISMATCH, "%s and %s have different key rules",
                        before->db.path, after->db.path);
    MMB_TRY(mmb_check_replicas(before->max_replicas > after->max_replicas ? before : after,
                               replicas, err));
    /* The rings have one key rule, so both refuse the same keys. */
    mmb_status status = locate_copies(before, batch, replicas, from, err);
    if (status == MMB_OK || status == MMB_ERR_KEY)
        status = locate_copies(after, batch, replicas, to, err);
    if (status != MMB_OK && status != MMB_ERR_KEY)
        return status;

    struct comparison *work = calloc(1, sizeof *work);
    if (!work)
        return MMB_FAIL_MEMORY(err);
    mmb_roster_match(&before->state->roster, &after->state->roster, work->renumbered);
    for (size_t at = 0; at < batch.count * replicas; at += replicas)
        if (from[at] != MMB_NO_NODE)
            pair_up(work, from + at, to + at, replicas);
    free(work);
    return status;
}

mmb_status mmb_ring_moves_many(const mmb_ring *before, const mmb_ring *after, const mmb_key *keys,
                               size_t count, uint32_t replicas, uint32_t *from, uint32_t *to,
                               mmb_error *err)
{
    return find_moves(before, after, mmb_key_batch(keys, count), replicas, from, to, err);
}

mmb_status mmb_ring_moves_ints(const mmb_ring *before, const mmb_ring *after, const int64_t *values,
                               size_t count, uint32_t replicas, uint32_t *from, uint32_t *to,
                               mmb_error *err)
{
    return find_moves(before, after, mmb_value_batch(values, count), replicas, from, to, err);
}
