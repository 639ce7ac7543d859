/* From keys to nodes. A key first finds its slot: an arc, or a point on the circle. */
#include "core/bytes.h"
#include "core/error.h"
#include "core/hash.h"
#include "ring/snapshot.h"
#include "simd/kernels.h"

#include <inttypes.h>

enum {
    SLICE = 256
};

/* Up to the first invalid key. Returns how many that was. */
static size_t find_slots(const mmb_ring *ring, mmb_batch batch, uint64_t *slots)
{
    if (ring->state->balanced) {
        const size_t valid = mmb_hash_batch(&ring->hasher, batch, slots);
        for (size_t i = 0; i < valid; i++)
            slots[i] = mmb_reduce(slots[i], MMB_ARCS);
        return valid;
    }

    const mmb_ring_scheme scheme = ring->db.head.params.scheme;
    size_t i = 0;
    for (; batch.keys && i < batch.count && batch.keys[i].size <= MMB_MAX_KEY_SIZE; i++)
        slots[i] = mmb_points_find(&ring->circle, mmb_key_position(scheme, batch.keys[i]));
    return i;
}

MMB_INLINE uint32_t node_at(const mmb_ring *ring, bool balanced, uint64_t slot)
{
    return balanced ? ring->state->owners[slot] : mmb_point_node(ring->circle.points[slot]);
}

/* The extra point at the circle's end repeats the first one's node, so it changes no walk. */
static void walk(const mmb_ring *ring, const uint64_t *slots, size_t count, uint32_t replicas,
                 uint32_t *nodes)
{
    const bool balanced = ring->state->balanced;
    const uint64_t last_slot = balanced ? MMB_ARCS - 1 : ring->circle.count;
    uint64_t taken[MMB_MAX_NODES / 64 + 1] = {0};
    for (size_t i = 0; i < count; i++, nodes += replicas) {
        uint64_t slot = slots[i];
        for (uint32_t found = 0; found < replicas; slot = slot == last_slot ? 0 : slot + 1) {
            const uint32_t node = node_at(ring, balanced, slot);
            const uint64_t bit = (uint64_t)1 << node % 64;
            if (!(taken[node / 64] & bit))
                nodes[found++] = node;
            taken[node / 64] |= bit;
        }
        for (uint32_t found = 0; found < replicas; found++)
            taken[nodes[found] / 64] = 0;
    }
}

mmb_status mmb_check_replicas(const mmb_ring *ring, uint32_t replicas, mmb_error *err)
{
    if (replicas == 0)
        return MMB_FAIL(err, MMB_ERR_ARGUMENT, "%s: a key has at least 1 replica, on its owner",
                        ring->db.path);
    if (replicas > ring->max_replicas)
        return MMB_FAIL(err, MMB_ERR_ARGUMENT,
                        "%s: %" PRIu32 " replicas need as many nodes, and version %" PRIu64
                        " has %" PRIu32 "%s%s",
                        ring->db.path, replicas, ring->state->version, ring->max_replicas,
                        ring->max_replicas < ring->state->roster.count ? " that own keys" : "",
                        ring->has_nodes_down ? ", without those that are down" : "");
    return MMB_OK;
}

mmb_status mmb_locate_batch(const mmb_ring *ring, mmb_batch batch, uint32_t replicas,
                            uint32_t *nodes, mmb_error *err)
{
    const mmb_key_rule rule = ring->db.head.params.keys;
    const bool balanced = ring->state->balanced;
    MMB_TRY(mmb_check_batch(rule, batch, err));
    MMB_TRY(mmb_check_replicas(ring, replicas, err));

    mmb_status status = MMB_OK;
    for (size_t done = 0; done < batch.count;) {
        uint64_t slots[SLICE];
        const mmb_batch slice = mmb_batch_slice(batch, done, SLICE);
        const size_t valid = find_slots(ring, slice, slots);
        uint32_t *out = nodes + done * replicas;
        if (replicas > 1 && ring->zones.count > 0)
            mmb_zones_walk(&ring->zones, ring->state->owners, slots, valid, replicas, out);
        else if (replicas > 1)
            walk(ring, slots, valid, replicas, out);
        else
            for (size_t i = 0; i < valid; i++)
                out[i] = node_at(ring, balanced, slots[i]);
        done += valid;
        if (valid < slice.count) {
            if (status == MMB_OK)
                status = mmb_invalid_key(rule, batch, done, err);
            memset(nodes + done++ * replicas, 0xFF, replicas * sizeof *nodes);
        }
    }
    return status;
}

/* Out of line, so that the usual case needs no batch on its stack. */
__attribute__((noinline)) static mmb_status locate_one(const mmb_ring *ring, mmb_key key,
                                                       uint32_t *node, mmb_error *err)
{
    return mmb_locate_batch(ring, mmb_key_batch(&key, 1), 1, node, err);
}

__attribute__((flatten)) mmb_status mmb_ring_locate(const mmb_ring *ring, mmb_key key,
                                                    uint32_t *node, mmb_error *err)
{
    const mmb_hasher *hasher = &ring->hasher;
    if (!ring->state->balanced || !mmb_keys_are_verbatim(hasher) || key.size > MMB_MAX_KEY_SIZE)
        return locate_one(ring, key, node, err);

    key = hasher->rule == MMB_KEYS_TEXT ? mmb_trim(key) : key;
    const uint64_t hash = XXH3_64bits_withSeed(key.data, key.size, MMB_RING_SEED);
    *node = ring->state->owners[mmb_reduce(hash, MMB_ARCS)];
    return MMB_OK;
}

mmb_status mmb_ring_locate_many(const mmb_ring *ring, const mmb_key *keys, size_t count,
                                uint32_t replicas, uint32_t *nodes, mmb_error *err)
{
    return mmb_locate_batch(ring, mmb_key_batch(keys, count), replicas, nodes, err);
}

mmb_status mmb_ring_locate_ints(const mmb_ring *ring, const int64_t *values, size_t count,
                                uint32_t replicas, uint32_t *nodes, mmb_error *err)
{
    return mmb_locate_batch(ring, mmb_value_batch(values, count), replicas, nodes, err);
}
