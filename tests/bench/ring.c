/* Looks keys up in rings of 100 nodes, and in libmemcached's weighted ketama, which is only asked
 * to hash and so connects to nothing. Prints a line for each round: the seconds for
 * libmemcached, then for ketama and for balanced, each in batches and singly, and then for three
 * replicas under balanced, without zones and with three. */
#include "bench.h"

#include <inttypes.h>
#include <libmemcached/memcached.h>
#include <stdio.h>
#include <string.h>

enum {
    NODES = 100,
    KEY_SIZE = 24,
    BATCH = 1024,
    REPLICAS = 3,
};

struct work {
    size_t count;
    mmb_key *keys;
    uint32_t *owners;
};

/* In bytewise order, so that both libraries number them alike. */
static char names[NODES][24];

static mmb_ring *make_ring(const char *folder, mmb_ring_scheme scheme, bool zoned)
{
    char path[4096];
    mmb_node nodes[NODES];
    const char *zones[NODES];
    mmb_ring_params params = MMB_RING_PARAMS_INIT;
    params.scheme = scheme;
    snprintf(path, sizeof path, "%s/%s-%d.ring", folder, mmb_ring_scheme_name(scheme), zoned);
    for (size_t i = 0; i < NODES; i++) {
        nodes[i] = (mmb_node){names[i], 1};
        zones[i] = (const char *[]){"east", "west", "north"}[i % 3];
    }

    mmb_ring *ring;
    mmb_error error;
    check(mmb_ring_create(path, &params, nodes, NODES, &error), &error);
    if (zoned) {
        mmb_ring_change_options options = MMB_RING_CHANGE_OPTIONS_INIT;
        options.zones = zones;
        check(mmb_ring_change(path, MMB_RING_ZONE, nodes, NODES, &options, NULL, &error), &error);
    }
    check(mmb_ring_open(path, NULL, &ring, &error), &error);
    return ring;
}

static memcached_st *make_peer(void)
{
    memcached_st *peer = memcached_create(NULL);
    if (!peer ||
        memcached_failed(memcached_behavior_set(peer, MEMCACHED_BEHAVIOR_KETAMA_WEIGHTED, 1)))
        errx(2, "libmemcached has no weighted ketama");
    for (size_t i = 0; i < NODES; i++)
        if (memcached_failed(memcached_server_add_with_weight(peer, names[i], 11211, 1)))
            errx(2, "libmemcached refuses %s", names[i]);
    return peer;
}

static void *allocate(size_t count, size_t size)
{
    void *block = calloc(count, size);
    if (!block)
        err(2, "calloc");
    return block;
}

static void ask_peer(const memcached_st *peer, struct work work)
{
    const double start = seconds_now();
    for (size_t i = 0; i < work.count; i++)
        work.owners[i] = memcached_generate_hash(peer, work.keys[i].data, work.keys[i].size);
    printf("%.9f", seconds_now() - start);
}

static void ask_in_batches(const mmb_ring *ring, struct work work)
{
    mmb_error error;
    const double start = seconds_now();
    for (size_t i = 0; i < work.count; i += BATCH)
        check(mmb_ring_locate_many(ring, work.keys + i, BATCH, 1, work.owners + i, &error), &error);
    printf(" %.9f", seconds_now() - start);
}

static void ask_singly(const mmb_ring *ring, struct work work)
{
    mmb_error error;
    const double start = seconds_now();
    for (size_t i = 0; i < work.count; i++)
        check(mmb_ring_locate(ring, work.keys[i], work.owners + i, &error), &error);
    printf(" %.9f", seconds_now() - start);
}

static void ask_for_replicas(const mmb_ring *ring, struct work work)
{
    uint32_t nodes[BATCH * REPLICAS];
    mmb_error error;
    const double start = seconds_now();
    for (size_t i = 0; i < work.count; i += BATCH) {
        check(mmb_ring_locate_many(ring, work.keys + i, BATCH, REPLICAS, nodes, &error), &error);
        for (size_t key = 0; key < BATCH; key++)
            work.owners[i + key] = nodes[key * REPLICAS];
    }
    printf(" %.9f", seconds_now() - start);
}

static void compare(struct work one, struct work other, const char *complaint)
{
    if (memcmp(one.owners, other.owners, one.count * sizeof *one.owners) != 0)
        errx(2, "%s", complaint);
}

int main(int argc, char **argv)
{
    if (argc != 4)
        errx(2, "usage: bench_ring FOLDER BATCHES ROUNDS");
    const size_t count = parse_number(argv[2]) * BATCH;
    const uint64_t rounds = parse_number(argv[3]);
    for (unsigned i = 0; i < NODES; i++)
        snprintf(names[i], sizeof names[i], "cache-%02u.invalid", i);
    memcached_st *peer = make_peer();
    mmb_ring *balanced = make_ring(argv[1], MMB_BALANCED, false);
    mmb_ring *zoned = make_ring(argv[1], MMB_BALANCED, true);
    mmb_ring *ketama = make_ring(argv[1], MMB_KETAMA, false);

    char *text = allocate(count + 1, KEY_SIZE);
    mmb_key *keys = allocate(count, sizeof *keys);
    for (uint64_t i = 0; i < count; i++) {
        keys[i] = (mmb_key){text + i * KEY_SIZE, KEY_SIZE};
        snprintf(text + i * KEY_SIZE, KEY_SIZE + 1, "session:%016" PRIx64, i * 0x9E3779B97F4A7C15);
    }
    const struct work one = {count, keys, allocate(count, sizeof(uint32_t))};
    const struct work other = {count, keys, allocate(count, sizeof(uint32_t))};

    for (uint64_t round = 0; round < rounds; round++) {
        ask_peer(peer, one);
        ask_in_batches(ketama, other);
        compare(one, other, "ketama differs from libmemcached");
        ask_singly(ketama, other);
        compare(one, other, "a single ketama lookup differs from libmemcached");
        ask_in_batches(balanced, one);
        ask_singly(balanced, other);
        compare(one, other, "single and batched lookups differ");
        ask_for_replicas(balanced, other);
        compare(one, other, "the first replica is not the owner");
        ask_for_replicas(zoned, other);
        compare(one, other, "zones changed an owner");
        putchar('\n');
    }

    free(one.owners);
    free(other.owners);
    free(keys);
    free(text);
    mmb_ring_close(ketama);
    mmb_ring_close(balanced);
    mmb_ring_close(zoned);
    memcached_free(peer);
    return 0;
}
