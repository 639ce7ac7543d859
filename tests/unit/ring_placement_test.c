/* Where keys go: balance, movement, replicas and past versions, over seeded random changes. */
#include "ring/snapshot.h"
#include "ring_support.h"
#include "simd/kernels.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

SCRATCH_SUITE(ring_placement);

enum {
    MOST_NODES = 1000,
    MOST_CHANGES = 60,
};

typedef uint32_t weigher(uint64_t *random);

static uint32_t equal(uint64_t *random)
{
    next_random(random);
    return 1;
}

static uint32_t mixed(uint64_t *random)
{
    return 1 + (uint32_t)(next_random(random) % 8);
}

static uint32_t skewed(uint64_t *random)
{
    return next_random(random) % 20 ? 10 + (uint32_t)(next_random(random) % 3) : 1000;
}

/* A ring that is changed at random. Nodes are known by their number, and an absent one weighs 0. */
struct wander {
    uint64_t random;
    weigher *weigh;
    unsigned room;
    uint32_t weights[MOST_NODES];
    bool named[MOST_NODES]; /* By the last change. */
    bool removed;           /* By the last change. */
};

static void start(struct wander *wander, mmb_ring_scheme scheme)
{
    mmb_node *nodes = equal_nodes(wander->room);
    for (unsigned i = 0; i < wander->room; i++)
        nodes[i].weight = wander->weights[i] = wander->weigh(&wander->random);
    create_ring(RING, ring_params(scheme), nodes, wander->room);
    free(nodes);
}

/* Node 0 is never removed, so the ring is never empty. */
static mmb_ring_outcome change_at_random(struct wander *wander)
{
    uint64_t *random = &wander->random;
    mmb_node nodes[MOST_NODES];
    mmb_ring_action action;
    size_t count = 0;
    memset(wander->named, 0, sizeof wander->named);
    do {
        action = MMB_RING_ADD + next_random(random) % 3;
        uint64_t tries = next_random(random) % 3 ? 1 : 2 + next_random(random) % wander->room / 4;
        for (; tries > 0; tries--) {
            const unsigned i = (unsigned)(next_random(random) % wander->room);
            if (wander->named[i] || (action == MMB_RING_ADD) != (wander->weights[i] == 0) ||
                (action == MMB_RING_REMOVE && i == 0))
                continue;
            wander->named[i] = true;
            wander->weights[i] = action == MMB_RING_REMOVE ? 0 : wander->weigh(random);
            nodes[count++] = (mmb_node){node_name(i), wander->weights[i]};
        }
    } while (count == 0);
    wander->removed = action == MMB_RING_REMOVE;
    return change_ring(action, nodes, count);
}

static void read_arcs(uint16_t owners[MMB_ARCS])
{
    mmb_ring *ring = open_ring(0);
    uint16_t numbers[MOST_NODES] = {0};
    for (uint32_t i = 0; i < ring->state->roster.count; i++)
        numbers[i] = (uint16_t)strtoul(mmb_ring_node(ring, i).name + 1, NULL, 10);
    for (size_t arc = 0; arc < MMB_ARCS; arc++)
        owners[arc] = numbers[ring->state->owners[arc]];
    mmb_ring_close(ring);
}

static void assert_balanced(const struct wander *wander, const uint16_t owners[MMB_ARCS])
{
    int held[MOST_NODES] = {0};
    double total = 0;
    for (size_t arc = 0; arc < MMB_ARCS; arc++)
        held[owners[arc]]++;
    for (unsigned i = 0; i < wander->room; i++)
        total += wander->weights[i];

    double worst = 0;
    for (unsigned i = 0; i < wander->room; i++)
        worst = fmax(worst, fabs(held[i] - wander->weights[i] * (MMB_ARCS / total)));
    /* Equal nodes that are all less than an arc from their share differ by at most one. */
    cr_assert(wander->weigh == equal ? worst < 1 : worst <= 2, "%g arcs from its share", worst);
}

static void wander_in_balance(uint64_t seed, unsigned room, weigher *weigh)
{
    static uint16_t before[MMB_ARCS];
    static uint16_t after[MMB_ARCS];
    struct wander wander = {.random = seed, .weigh = weigh, .room = room};
    start(&wander, MMB_BALANCED);
    read_arcs(after);
    assert_balanced(&wander, after);
    for (int round = 0; round < 200; round++) {
        memcpy(before, after, sizeof before);
        const double reported = change_at_random(&wander).moved;
        read_arcs(after);

        unsigned moved = 0;
        unsigned needless = 0;
        for (size_t arc = 0; arc < MMB_ARCS; arc++) {
            const bool moves = before[arc] != after[arc];
            moved += moves;
            needless += moves && !wander.named[before[arc]] && !wander.named[after[arc]];
        }
        cr_assert_eq(needless, 0);
        cr_assert_eq(reported * MMB_ARCS, moved);

        /* A removal follows the replicas, and not the shares. */
        if (wander.removed) {
            ASSERT_OK(mmb_ring_rebalance(RING, NULL, NULL, &last_error));
            read_arcs(after);
        }
        assert_balanced(&wander, after);
    }
}

Test(ring_placement, equal_nodes_stay_within_one_arc)
{
    wander_in_balance(1, MOST_NODES, equal);
}

Test(ring_placement, weighted_nodes_stay_within_two_arcs)
{
    wander_in_balance(2, 7, mixed);
}

Test(ring_placement, skewed_nodes_stay_within_two_arcs)
{
    wander_in_balance(3, MOST_NODES, skewed);
}

/* Light nodes are due 1.5 arcs each. When all that got one leave, the heavy node could have its
 * share only by taking from the other light ones, which the change does not name. */
Test(ring_placement, keys_stay_put_where_balance_would_move_them_between_untouched_nodes)
{
    mmb_node *nodes = equal_nodes(MOST_NODES);
    for (unsigned i = 0; i < MOST_NODES; i++)
        nodes[i].weight = i == 0 ? 2 * MMB_ARCS - 3 * (MOST_NODES - 1) : 3;
    create_ring(RING, ring_params(MMB_BALANCED), nodes, MOST_NODES);
    mmb_ring *ring = open_ring(0);
    size_t count = 0;
    for (unsigned i = 0; i < MOST_NODES; i++)
        if (mmb_ring_share(ring, i) * MMB_ARCS == 1)
            nodes[count++].name = node_name(i);
    mmb_ring_close(ring);

    cr_assert_eq(change_ring(MMB_RING_REMOVE, nodes, count).moved * MMB_ARCS, (double)count);
    ring = open_ring(0);
    const double due = mmb_ring_node(ring, 0).weight / (double)ring_info(ring).total_weight;
    cr_assert_float_eq(mmb_ring_share(ring, 0), due, 0.5 * (double)count / MMB_ARCS);
    mmb_ring_close(ring);
    free(nodes);
}

static void assert_sample_moved(double reported, const mmb_ring *before, const mmb_ring *after)
{
    const int samples = 20000;
    uint64_t random = 5;
    double moved = 0;
    for (int i = 0; i < samples; i++) {
        const uint64_t bytes[] = {next_random(&random), next_random(&random)};
        const mmb_key key = {bytes, sizeof bytes};
        moved += strcmp(owner_of(before, key), owner_of(after, key)) != 0;
    }
    cr_assert_leq(fabs(moved - reported * samples), 5 * sqrt(reported * (1 - reported) * samples),
                  "%g of the keys moved, not %g", moved / samples, reported);
}

Test(ring_placement, the_reported_share_of_keys_moves)
{
    for (mmb_ring_scheme scheme = MMB_BALANCED; scheme <= MMB_TWEMPROXY; scheme++) {
        struct wander wander = {.random = scheme, .weigh = mixed, .room = 12};
        start(&wander, scheme);
        for (int round = 0; round < 12; round++) {
            const mmb_ring_outcome outcome = change_at_random(&wander);
            mmb_ring *before = open_ring(outcome.version - 1);
            mmb_ring *after = open_ring(outcome.version);
            assert_sample_moved(outcome.moved, before, after);
            mmb_ring_close(before);
            mmb_ring_close(after);
        }
    }
}

/* With equal weights and any vnodes but the default, the others' points stay where they are. */
Test(ring_placement, a_new_ketama_node_takes_exactly_what_moves)
{
    mmb_ring_params params = ring_params(MMB_KETAMA);
    params.vnodes = 50;
    create_equal_ring(RING, params, 9);
    const double moved = change_ring(MMB_RING_ADD, NODES({"a", 1})).moved;
    mmb_ring *ring = open_ring(0);
    cr_assert_eq(ring->circle.count, 500);
    cr_assert_eq(moved, mmb_ring_share(ring, 0));
    cr_assert_eq(moved, change_ring(MMB_RING_REMOVE, NODES({"a", 0})).moved);
    mmb_ring_close(ring);
}

static double busiest_of_100(uint32_t vnodes)
{
    mmb_ring_params params = ring_params(MMB_KETAMA);
    params.vnodes = vnodes;
    create_equal_ring(RING, params, 100);
    mmb_ring *ring = open_ring(0);
    double busiest = 0;
    double total = 0;
    for (uint32_t node = 0; node < 100; node++) {
        busiest = fmax(busiest, mmb_ring_share(ring, node));
        total += mmb_ring_share(ring, node);
    }
    cr_assert_eq(total, 1);
    mmb_ring_close(ring);
    return busiest * 100;
}

Test(ring_placement, virtual_nodes_lessen_skew)
{
    cr_assert_gt(busiest_of_100(1), 3);
    cr_assert_lt(busiest_of_100(0), 1.35);
    cr_assert_lt(busiest_of_100(MMB_MAX_VNODES), 1.04);
}

Test(ring_placement, the_order_of_listing_does_not_matter_when_balanced)
{
    create_ring(RING, ring_params(MMB_BALANCED), NODES({"a", 1}, {"b", 2}, {"c", 1}));
    mmb_ring *one = open_ring(0);
    create_ring(RING, ring_params(MMB_BALANCED), NODES({"c", 1}, {"a", 1}, {"b", 2}));
    mmb_ring *other = open_ring(0);
    cr_assert_eq(ring_fingerprint(one), ring_fingerprint(other));
    mmb_ring_close(one);
    mmb_ring_close(other);
}

static void note_full_copy(void *context, const mmb_ring_event *event)
{
    *(unsigned *)context += event->full_copy;
}

static void assert_versions_keep(mmb_ring_scheme scheme, uint64_t changes)
{
    uint64_t fingerprints[MOST_CHANGES + 2];
    struct wander wander = {.random = scheme, .weigh = mixed, .room = 12};
    start(&wander, scheme);
    for (uint64_t version = 1; version <= changes + 1; version++) {
        cr_assert(version == 1 || change_at_random(&wander).version == version);
        mmb_ring *ring = open_ring(0);
        fingerprints[version] = ring_fingerprint(ring);
        mmb_ring_close(ring);
    }
    for (uint64_t version = 1; version <= changes + 1; version++) {
        mmb_ring *ring = open_ring(version);
        cr_assert_eq(ring_fingerprint(ring), fingerprints[version]);
        cr_assert_eq(ring_info(ring).latest_version, changes + 1);
        mmb_ring_close(ring);
    }
    unsigned full_copies = 0;
    ASSERT_OK(mmb_ring_history(RING, note_full_copy, &full_copies, &last_error));
    cr_assert(full_copies > 1 && full_copies < changes / 2, "%u full copies", full_copies);
}

Test(ring_placement, every_past_version_keeps_its_owners)
{
    assert_versions_keep(MMB_BALANCED, 60);
    assert_versions_keep(MMB_KETAMA, 30);
    assert_versions_keep(MMB_TWEMPROXY, 30);
}

/* The owners of the arcs or points from a key's own, found the slow way. */
static uint32_t node_clockwise(const mmb_ring *ring, mmb_key key, size_t steps)
{
    if (ring->state->balanced) {
        uint64_t hash;
        mmb_hash_batch(&ring->hasher, mmb_key_batch(&key, 1), &hash);
        return ring->state->owners[((hash >> 48) + steps) % MMB_ARCS];
    }
    const mmb_points *circle = &ring->circle;
    const uint32_t position = mmb_key_position(ring->db.head.params.scheme, key);
    for (uint32_t i = 0; i < circle->count; i++)
        steps += mmb_point_position(circle->points[i]) < position;
    return circle->count ? mmb_point_node(circle->points[steps % circle->count]) : MMB_NO_NODE;
}

static bool are_next_clockwise(const mmb_ring *ring, mmb_key key, const uint32_t *nodes,
                               uint32_t replicas)
{
    bool seen[MOST_NODES] = {0};
    for (size_t step = 0, found = 0; found < replicas; step++) {
        const uint32_t node = node_clockwise(ring, key, step);
        if (node == MMB_NO_NODE || (!seen[node] && nodes[found++] != node))
            return false;
        seen[node] = true;
    }
    return true;
}

Test(ring_placement, replicas_are_the_next_distinct_nodes_clockwise)
{
    enum {
        KEYS = 600,
        NODE_COUNT = 70
    };
    static uint32_t nodes[KEYS * NODE_COUNT];
    mmb_key keys[KEYS];
    for (unsigned i = 0; i < KEYS; i++)
        keys[i] = text_key(node_name(i));

    for (mmb_ring_scheme scheme = MMB_BALANCED; scheme <= MMB_TWEMPROXY; scheme++) {
        mmb_ring_params params = ring_params(scheme);
        params.vnodes = scheme == MMB_BALANCED ? 0 : 2;
        create_equal_ring(RING, params, NODE_COUNT);
        mmb_ring *ring = open_ring(0);
        for (uint32_t replicas = 1; replicas <= NODE_COUNT; replicas += 23) {
            ASSERT_OK(mmb_ring_locate_many(ring, keys, KEYS, replicas, nodes, &last_error));
            size_t right = 0;
            for (size_t i = 0; i < KEYS; i++)
                right += are_next_clockwise(ring, keys[i], &nodes[i * replicas], replicas) &&
                         owner_of(ring, keys[i]) == mmb_ring_node(ring, nodes[i * replicas]).name;
            cr_assert_eq(right, KEYS);
        }
        mmb_ring_close(ring);
    }
}

static void assert_even_replica_load(double tolerance)
{
    enum {
        KEYS = 1000000,
        REPLICAS = 3,
        ROOM = 40
    };
    uint64_t random = 9;
    mmb_ring *ring = open_ring(0);
    const uint32_t count = ring_info(ring).node_count;
    double load[REPLICAS][ROOM] = {0};
    double heirs[ROOM] = {0}; /* Of node 0's keys. */
    for (size_t i = 0; i < KEYS; i++) {
        uint32_t nodes[REPLICAS] = {0};
        const mmb_key key = {&(uint64_t){next_random(&random) | 0x4000000000000040}, 8};
        (void)mmb_ring_locate_many(ring, &key, 1, REPLICAS, nodes, NULL);
        for (size_t place = 0; place < REPLICAS; place++)
            load[place][nodes[place]]++;
        heirs[nodes[1]] += nodes[0] == 0;
    }
    for (uint32_t node = 0; node < count; node++) {
        for (size_t place = 0; place < REPLICAS; place++)
            cr_assert_float_eq(load[place][node] * count / KEYS, 1, tolerance);
        cr_assert(node == 0 || fabs(heirs[node] * (count - 1) / load[0][0] - 1) < 0.5);
    }
    mmb_ring_close(ring);
}

Test(ring_placement, replica_load_is_even_as_a_ring_grows)
{
    create_equal_ring(RING, ring_params(MMB_BALANCED), 1);
    for (unsigned node = 1; node < 20; node++)
        change_ring(MMB_RING_ADD, NODES({node_name(node), 1}));
    assert_even_replica_load(0.04);
}

/* With arcs taken singly from the runs that removals leave, the newest node has 1.5 times its part
 * of the second replicas. */
Test(ring_placement, replica_load_stays_even_as_nodes_are_replaced)
{
    create_equal_ring(RING, ring_params(MMB_BALANCED), 20);
    for (unsigned node = 0; node < 100; node++) {
        change_ring(MMB_RING_REMOVE, NODES({node_name(node), 0}));
        change_ring(MMB_RING_ADD, NODES({node_name(node + 20), 1}));
    }
    assert_even_replica_load(0.15);
}

/* There it has four times its part. */
Test(ring_placement, replica_load_stays_even_when_a_shrunken_ring_grows)
{
    mmb_node *nodes = equal_nodes(101);
    create_ring(RING, ring_params(MMB_BALANCED), nodes, 100);
    change_ring(MMB_RING_REMOVE, nodes, 95);
    change_ring(MMB_RING_ADD, nodes + 100, 1);
    assert_even_replica_load(0.25);
    free(nodes);
}
