/* Replicas as the order of failover, over seeded random histories of balanced rings. */
#include "ring_support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

SCRATCH_SUITE(ring_failover);

enum {
    ROOM = 16,
    KEYS = 1500,
    ARCS = 65536,
    STEPS = 60,
};

static const char *const zone_names[] = {NULL, "east", "west", "north", "south"};

/* One version, with each node under the number in its name. An absent node weighs 0. */
struct view {
    uint32_t count;
    uint32_t weights[ROOM];
    unsigned zones[ROOM]; /* In zone_names. */
    double arcs[ROOM];
    uint8_t replicas[KEYS][ROOM]; /* All that each key has. */
};

static unsigned number_of(const mmb_ring *ring, uint32_t node)
{
    return (unsigned)strtoul(mmb_ring_node(ring, node).name + 1, NULL, 10);
}

static const int64_t *keys(void)
{
    static int64_t values[KEYS];
    for (int64_t i = 0; i < KEYS; i++)
        values[i] = i;
    return values;
}

/* Fewer replicas are the first of more, so one list stands for every number of them. */
static void read_replicas(const mmb_ring *ring, const uint8_t *numbers, struct view *view)
{
    static uint32_t nodes[KEYS * ROOM];
    unsigned differences = 0;
    for (uint32_t count = view->count; count > 0; count--) {
        ASSERT_OK(mmb_ring_locate_ints(ring, keys(), KEYS, count, nodes, &last_error));
        for (size_t i = 0; i < (size_t)KEYS * count; i++) {
            uint8_t *replica = &view->replicas[i / count][i % count];
            differences += count < view->count && *replica != numbers[nodes[i]];
            *replica = numbers[nodes[i]];
        }
    }
    cr_assert_eq(differences, 0);
}

static void read_view(mmb_ring *ring, struct view *view)
{
    uint8_t numbers[ROOM] = {0};
    memset(view, 0, sizeof *view);
    view->count = ring_info(ring).node_count;
    for (uint32_t node = 0; node < view->count; node++) {
        const unsigned number = numbers[node] = (uint8_t)number_of(ring, node);
        const char *zone = mmb_ring_zone(ring, node);
        view->weights[number] = mmb_ring_node(ring, node).weight;
        view->arcs[number] = mmb_ring_share(ring, node) * ARCS;
        for (unsigned i = 1; zone && i < COUNT_OF(zone_names); i++)
            view->zones[number] += strcmp(zone, zone_names[i]) == 0 ? i : 0;
    }
    read_replicas(ring, numbers, view);
    mmb_ring_close(ring);
}

static void assert_version_is(uint64_t version, const struct view *expected)
{
    static struct view found;
    read_view(open_ring(version), &found);
    cr_assert_arr_eq(found.weights, expected->weights, sizeof found.weights);
    cr_assert_arr_eq(found.zones, expected->zones, sizeof found.zones);
    for (unsigned i = 0; i < ROOM; i++)
        cr_assert_eq(found.arcs[i], expected->arcs[i]);
    cr_assert(memcmp(found.replicas, expected->replicas, sizeof found.replicas) == 0);
}

/* No zone gets another replica while one that has nodes to spare has fewer. */
static void assert_spans_zones(const struct view *view)
{
    unsigned faults = 0;
    for (size_t key = 0; key < KEYS; key++) {
        unsigned in_zone[COUNT_OF(zone_names)] = {0};
        unsigned round = 0;
        for (uint32_t place = 0; place < view->count; place++) {
            const unsigned zone = view->zones[view->replicas[key][place]];
            const unsigned its_round = zone ? in_zone[zone]++ : 0;
            faults += its_round < round;
            round = its_round;
        }
    }
    cr_assert_eq(faults, 0);
}

/* No survivor is later in the order than it was, so it stays a replica for any number of them. */
static void assert_closed_ranks(const struct view *before, const struct view *after)
{
    unsigned faults = 0;
    for (size_t key = 0; key < KEYS; key++) {
        bool first = true;
        for (uint32_t place = 0; place < before->count; place++) {
            const uint8_t node = before->replicas[key][place];
            if (after->weights[node] == 0)
                continue;
            const uint32_t within = first ? 1 : place < after->count ? place + 1 : after->count;
            faults += !memchr(after->replicas[key], node, within);
            first = false;
        }
    }
    cr_assert_eq(faults, 0);
}

static double distance_from_fair(const struct view *view)
{
    double total = 0;
    double worst = 0;
    for (unsigned i = 0; i < ROOM; i++)
        total += view->weights[i];
    for (unsigned i = 0; i < ROOM; i++)
        worst = fmax(worst, fabs(view->arcs[i] - view->weights[i] * (ARCS / total)));
    return worst;
}

struct history {
    uint64_t random;
    unsigned zone_choices;
    uint64_t version;
    struct view now;
    struct view before;

    /* The nodes that the next change names. */
    mmb_node nodes[ROOM];
    const char *names[ROOM];
    const char *zones[ROOM];
    size_t count;
};

static uint32_t below(struct history *history, uint64_t limit)
{
    return (uint32_t)(next_random(&history->random) % limit);
}

/* Names some nodes, leaving at least one of those that are present. False if there are none. */
static bool choose(struct history *history, bool present)
{
    const uint32_t odds = below(history, 2) ? 2 : 8;
    history->count = 0;
    for (unsigned i = 0; i < ROOM; i++) {
        if ((history->now.weights[i] > 0) != present || below(history, odds) != 0 ||
            (present && history->count + 1 == history->now.count))
            continue;
        history->names[history->count] = node_name(i);
        history->zones[history->count] = zone_names[below(history, history->zone_choices)];
        history->nodes[history->count++] = (mmb_node){node_name(i), 1 + below(history, 3)};
    }
    return history->count > 0;
}

static void observe(struct history *history, mmb_ring_outcome outcome)
{
    cr_assert_eq(outcome.version, ++history->version);
    history->before = history->now;
    read_view(open_ring(0), &history->now);
    assert_spans_zones(&history->now);
}

static void apply(struct history *history, mmb_ring_action action, const char *const *zones)
{
    mmb_ring_change_options options = MMB_RING_CHANGE_OPTIONS_INIT;
    mmb_ring_outcome outcome;
    options.zones = zones;
    ASSERT_OK(mmb_ring_change(RING, action, history->nodes, history->count, &options, &outcome,
                              &last_error));
    observe(history, outcome);
}

static void remove_and_perhaps_return(struct history *history)
{
    static struct view down;
    mmb_ring_open_options options = MMB_RING_OPEN_OPTIONS_INIT;
    mmb_ring *ring;
    options.down = history->names;
    options.down_count = history->count;
    ASSERT_OK(mmb_ring_open(RING, &options, &ring, &last_error));
    read_view(ring, &down);

    apply(history, MMB_RING_REMOVE, NULL);
    assert_closed_ranks(&history->before, &history->now);
    assert_version_is(0, &down);
    if (below(history, 2))
        return;
    for (size_t i = 0; i < history->count; i++)
        history->nodes[i].weight =
            history->before.weights[strtoul(history->names[i] + 1, NULL, 10)];
    apply(history, MMB_RING_ADD, NULL);
    assert_version_is(history->version - 2, &history->now);
}

static void rebalance(struct history *history)
{
    static struct view fresh;
    mmb_ring_outcome outcome;
    ASSERT_OK(mmb_ring_rebalance(RING, NULL, &outcome, &last_error));
    observe(history, outcome);

    size_t count = 0;
    double surplus = 0;
    for (unsigned i = 0; i < ROOM; i++) {
        if (history->now.weights[i] > 0)
            history->nodes[count++] = (mmb_node){node_name(i), history->now.weights[i]};
        surplus += fmax(0, history->before.arcs[i] - history->now.arcs[i]);
    }
    cr_assert_eq(outcome.moved * ARCS, surplus);

    mmb_ring *ring;
    mmb_ring_params params = ring_params(MMB_BALANCED);
    params.keys = MMB_KEYS_INT;
    create_ring("fresh.ring", params, history->nodes, count);
    ASSERT_OK(mmb_ring_open("fresh.ring", NULL, &ring, &last_error));
    read_view(ring, &fresh);
    cr_assert_leq(distance_from_fair(&history->now), distance_from_fair(&fresh) + 1e-9);
}

static void revert(struct history *history)
{
    mmb_ring_outcome outcome;
    const uint64_t version = 1 + below(history, history->version);
    ASSERT_OK(mmb_ring_revert(RING, version, NULL, &outcome, &last_error));
    observe(history, outcome);
    assert_version_is(version, &history->now);
}

/* Whether the moves, applied to the old replicas, give the new ones with no copy moved in vain. */
static bool moves_are_right(const struct history *history, size_t key, uint32_t replicas,
                            const mmb_ring *newer, const uint32_t *to)
{
    const uint8_t *old = history->before.replicas[key];
    const uint8_t *new = history->now.replicas[key];
    uint32_t holders = 0;
    uint32_t expected = 0;
    for (uint32_t i = 0; i < replicas; i++) {
        const bool stays = to[i] == MMB_NO_NODE;
        if (stays != (memchr(new, old[i], replicas) != NULL))
            return false;
        holders |= 1U << (stays ? old[i] : number_of(newer, to[i]));
        expected |= 1U << new[i];
    }
    return holders == expected;
}

static void assert_moves(struct history *history)
{
    static uint32_t from[KEYS * ROOM];
    static uint32_t to[KEYS * ROOM];
    const uint32_t most = (uint32_t)fmin(history->before.count, history->now.count);
    const uint32_t replicas = 1 + below(history, most);
    mmb_ring *older = open_ring(history->version - 1);
    mmb_ring *newer = open_ring(history->version);
    ASSERT_OK(mmb_ring_moves_ints(older, newer, keys(), KEYS, replicas, from, to, &last_error));

    size_t right = 0;
    for (size_t key = 0; key < KEYS; key++)
        right += number_of(older, from[key * replicas]) == history->before.replicas[key][0] &&
                 moves_are_right(history, key, replicas, newer, &to[key * replicas]);
    cr_assert_eq(right, KEYS);
    mmb_ring_close(older);
    mmb_ring_close(newer);
}

static void take_step(struct history *history)
{
    const uint32_t draw = below(history, 12);
    if (draw < 4 && choose(history, true))
        remove_and_perhaps_return(history);
    else if (draw < 7 && choose(history, false))
        apply(history, MMB_RING_ADD, below(history, 2) ? history->zones : NULL);
    else if (draw < 9 && choose(history, true))
        apply(history, MMB_RING_ZONE, history->zones);
    else if (draw < 10 && choose(history, true))
        apply(history, MMB_RING_SET, NULL);
    else if (draw < 11)
        rebalance(history);
    else
        revert(history);
}

static void check_history(uint64_t seed, unsigned zone_choices)
{
    static struct history history;
    mmb_ring_params params = ring_params(MMB_BALANCED);
    params.keys = MMB_KEYS_INT;
    create_equal_ring(RING, params, ROOM - 4);
    history = (struct history){.random = seed, .zone_choices = zone_choices, .version = 1};
    read_view(open_ring(0), &history.now);
    for (int step = 0; step < STEPS; step++) {
        take_step(&history);
        assert_moves(&history);
    }
    ASSERT_OK(mmb_ring_history(RING, NULL, NULL, &last_error));
}

Test(ring_failover, histories_without_zones)
{
    check_history(1, 1);
}

Test(ring_failover, histories_with_two_zones)
{
    check_history(2, 3);
}

Test(ring_failover, histories_with_four_zones)
{
    check_history(3, COUNT_OF(zone_names));
}

static uint64_t fingerprint_of(uint64_t version)
{
    mmb_ring *ring = open_ring(version);
    const uint64_t fingerprint = ring_fingerprint(ring);
    mmb_ring_close(ring);
    return fingerprint;
}

static void change_one(mmb_ring_action action, unsigned node, uint32_t weight)
{
    change_ring(action, NODES({node_name(node), weight}));
}

Test(ring_failover, nodes_return_to_their_arcs_in_any_order)
{
    static const unsigned orders[][3] = {{1, 2, 3}, {1, 3, 2}, {2, 1, 3},
                                         {2, 3, 1}, {3, 1, 2}, {3, 2, 1}};
    create_equal_ring(RING, ring_params(MMB_BALANCED), 7);
    for (size_t order = 0; order < COUNT_OF(orders); order++) {
        for (unsigned node = 1; node <= 3; node++)
            change_one(MMB_RING_REMOVE, node, 0);
        for (size_t i = 0; i < 3; i++)
            change_one(MMB_RING_ADD, orders[order][i], 1);
        cr_assert_eq(fingerprint_of(0), fingerprint_of(1));
    }
}

Test(ring_failover, a_node_that_returns_to_a_changed_ring_has_its_share_and_mostly_its_old_keys)
{
    create_equal_ring(RING, ring_params(MMB_BALANCED), 10);
    change_one(MMB_RING_REMOVE, 0, 0);
    change_one(MMB_RING_ADD, 10, 1);
    change_one(MMB_RING_ADD, 0, 1);

    mmb_ring *first = open_ring(1);
    mmb_ring *last = open_ring(0);
    double owned = 0;
    double owned_before = 0;
    for (unsigned i = 0; i < MMB_MAX_NODES; i++) {
        const mmb_key key = text_key(node_name(i));
        if (strcmp(owner_of(last, key), node_name(0)) == 0) {
            owned++;
            owned_before += strcmp(owner_of(first, key), node_name(0)) == 0;
        }
    }
    cr_assert_gt(owned_before / owned, 0.97);
    cr_assert_float_eq(mmb_ring_share(last, 0), 1.0 / 11, 1.0 / ARCS);
    mmb_ring_close(first);
    mmb_ring_close(last);

    /* The spare is no more its heir than any other node. */
    change_one(MMB_RING_REMOVE, 0, 0);
    last = open_ring(0);
    for (uint32_t node = 0; node < 10; node++)
        cr_assert_float_eq(mmb_ring_share(last, node) * 10, 1, 0.03);
    mmb_ring_close(last);
}

Test(ring_failover, a_rolling_restart_of_more_versions_than_are_searched_ends_as_it_began)
{
    enum {
        COUNT = 520
    };
    create_equal_ring(RING, ring_params(MMB_BALANCED), COUNT);
    for (unsigned node = 0; node <= COUNT; node++) {
        if (node < COUNT)
            change_one(MMB_RING_REMOVE, node, 0);
        if (node > 0)
            change_one(MMB_RING_ADD, node - 1, 1);
    }
    cr_assert_eq(fingerprint_of(0), fingerprint_of(1));
}

Test(ring_failover, all_but_one_of_the_most_nodes_leave_and_return)
{
    mmb_node *nodes = equal_nodes(MMB_MAX_NODES);
    create_ring(RING, ring_params(MMB_BALANCED), nodes, MMB_MAX_NODES);
    change_ring(MMB_RING_REMOVE, nodes + 1, MMB_MAX_NODES - 1);
    change_ring(MMB_RING_ADD, nodes + 1, MMB_MAX_NODES - 1);
    cr_assert_eq(fingerprint_of(0), fingerprint_of(1));
    free(nodes);
}

Test(ring_failover, removals_leave_a_hundred_nodes_nearly_even)
{
    create_equal_ring(RING, ring_params(MMB_BALANCED), 100);
    for (unsigned node = 0; node < 10; node++)
        change_one(MMB_RING_REMOVE, node * 7, 0);
    mmb_ring *ring = open_ring(0);
    for (uint32_t node = 0; node < 90; node++)
        cr_assert_float_eq(mmb_ring_share(ring, node) * 90, 1, 0.05);
    mmb_ring_close(ring);
}

Test(ring_failover, zones_go_only_with_the_actions_that_take_them)
{
    mmb_ring_change_options options = MMB_RING_CHANGE_OPTIONS_INIT;
    options.zones = (const char *const[]){"east"};
    create_ring(RING, ring_params(MMB_BALANCED), NODES({"a", 1}, {"b", 1}));
    cr_assert_eq(try_change(MMB_RING_ZONE, NODES({"a", 0})), MMB_ERR_ARGUMENT);
    cr_assert_eq(mmb_ring_change(RING, MMB_RING_SET, NODES({"a", 2}), &options, NULL, NULL),
                 MMB_ERR_ARGUMENT);
    cr_assert_eq(mmb_ring_rebalance(RING, &options, NULL, NULL), MMB_ERR_ARGUMENT);
    cr_assert_eq(try_change(MMB_RING_REVERT, NODES({"a", 1})), MMB_ERR_ARGUMENT);
    cr_assert_eq(mmb_ring_revert(RING, 0, NULL, NULL, NULL), MMB_ERR_ARGUMENT);
}

Test(ring_failover, moves_need_one_key_rule_and_answer_around_an_invalid_key)
{
    const mmb_key batch[] = {text_key("1"), text_key("x"), text_key("2")};
    uint32_t from[3];
    uint32_t to[3];
    mmb_ring_params params = ring_params(MMB_BALANCED);
    create_ring(RING, params, NODES({"a", 1}));
    mmb_ring *text = open_ring(0);
    params.keys = MMB_KEYS_INT;
    create_ring(RING, params, NODES({"a", 1}));
    mmb_ring *older = open_ring(0);
    create_ring(RING, params, NODES({"b", 1}));
    mmb_ring *newer = open_ring(0);

    cr_assert_eq(mmb_ring_moves_many(text, newer, batch, 3, 1, from, to, NULL), MMB_ERR_MISMATCH);
    cr_assert_eq(mmb_ring_moves_many(older, newer, batch, 3, 1, from, to, &last_error),
                 MMB_ERR_KEY);
    cr_assert_eq(last_error.index, 1);
    const uint32_t expected[] = {0, MMB_NO_NODE, 0};
    cr_assert_arr_eq(from, expected, sizeof expected);
    cr_assert_arr_eq(to, expected, sizeof expected);
    mmb_ring_close(text);
    mmb_ring_close(older);
    mmb_ring_close(newer);
}
