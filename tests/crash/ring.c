/* Usage: crash_ring creators|changers|readers|crowd|together|growth SEED
 *
 * Real processes on one ring. Each change adds one node unless noted, so that a version's number
 * says what it must hold. */
#include "intercept.h"
#include "support.h"
#include "victim.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define RING "test.ring"
#define OTHER_RING "other.ring"

enum {
    KILLS = 200,
    CHANGES_PER_RING = 20,
    CROWD = 16,
    PROCESSES = 3,
    THREADS = 3,
    CHANGES_EACH = 12,
    MANY_NODES = 5000,
};

typedef struct name {
    char text[16];
} name;

static name name_of(unsigned number)
{
    name result;
    snprintf(result.text, sizeof result.text, "node-%u", number);
    return result;
}

static void create_ring(const char *path)
{
    MUST(mmb_ring_create(path, NULL, &(mmb_node){"first", 1}, 1, &err));
}

static uint64_t add_node(const char *path, unsigned number)
{
    mmb_ring_outcome outcome;
    const name added = name_of(number);
    MUST(mmb_ring_change(path, MMB_RING_ADD, &(mmb_node){added.text, 1}, 1, NULL, &outcome, &err));
    return outcome.version;
}

static mmb_ring *open_ring(const char *path)
{
    mmb_ring *ring;
    MUST(mmb_ring_open(path, NULL, &ring, &err));
    return ring;
}

static mmb_ring_info info_of(const mmb_ring *ring)
{
    mmb_ring_info info = MMB_RING_INFO_INIT;
    mmb_ring_get_info(ring, &info);
    return info;
}

static uint64_t latest_version(void)
{
    mmb_ring *ring = open_ring(RING);
    const mmb_ring_info info = info_of(ring);
    EXPECT(info.max_replicas == info.version, "version %" PRIu64 " has %u nodes", info.version,
           info.max_replicas);
    mmb_ring_close(ring);
    return info.version;
}

static uint64_t checked_version(void)
{
    MUST(mmb_ring_history(RING, NULL, NULL, &err));
    return latest_version();
}

static void expect_same_owners(void)
{
    mmb_ring *rings[] = {open_ring(RING), open_ring(OTHER_RING)};
    for (uint64_t key = 0; key < 1000; key++) {
        uint32_t owners[2];
        for (size_t i = 0; i < 2; i++)
            MUST(mmb_ring_locate(rings[i], (mmb_key){&key, sizeof key}, &owners[i], &err));
        EXPECT(owners[0] == owners[1], "kills changed a key's owner");
    }
    mmb_ring_close(rings[0]);
    mmb_ring_close(rings[1]);
}

static void expect_both_outcomes(unsigned done, unsigned tries)
{
    EXPECT(done > 0 && done < tries, "every kill had the same outcome");
    printf("%u kills left the old state, and %u the new\n", tries - done, done);
}

static void creator(unsigned number)
{
    (void)number;
    enter(BUILDING);
    create_ring(RING);
}

static void kill_creators(void)
{
    unsigned done = 0;
    for (unsigned round = 0; kills_in_all() < KILLS; round++) {
        const bool killed = run_victim(creator, 0, round % 2 ? BUILDING : PUBLISHING);
        const bool exists = access(RING, F_OK) == 0;
        EXPECT(exists ? checked_version() == 1 : killed, "a ring was lost");
        done += killed && exists;
        unlink(RING);
    }
    expect_both_outcomes(done, KILLS);
}

static void (*watch_call)(system_call call);

/* A change is SEALING from the moment that it reserves space for its commit. */
static void notice_commit(system_call call)
{
    if (call == CALL_ALLOCATE)
        enter(SEALING);
    watch_call(call);
}

static void changer(unsigned number)
{
    watch_call = around_call;
    around_call = notice_commit;
    enter(OPENING);
    add_node(RING, number);
}

/* The other ring gets the same changes in peace. */
static void kill_changers(void)
{
    unsigned done = 0;
    for (unsigned round = 0; kills_in_all() < KILLS;) {
        create_ring(RING);
        create_ring(OTHER_RING);
        for (unsigned version = 1; version < CHANGES_PER_RING;) {
            const bool killed = run_victim(changer, version, round++ % 4 ? SEALING : OPENING);
            const uint64_t now = checked_version();
            EXPECT(now == version + 1 || (killed && now == version), "a change was lost");
            done += killed && now > version;
            if (now > version)
                add_node(OTHER_RING, version++);
        }
        expect_same_owners();
        EXPECT(unlink(RING) == 0 && unlink(OTHER_RING) == 0, "cannot remove the rings");
    }
    expect_both_outcomes(done, kills_in_all());
}

static void reader(unsigned number)
{
    (void)number;
    enter(OPENING);
    for (int round = 0; round < 1000; round++)
        checked_version();
}

static uint64_t ring_size(void)
{
    struct stat status;
    EXPECT(stat(RING, &status) == 0, "the ring is gone");
    return (uint64_t)status.st_size;
}

static void kill_readers(void)
{
    create_ring(RING);
    while (kills_in_all() < KILLS)
        if (run_victim(reader, 0, OPENING) && kills_in_all() % 10 == 0)
            add_node(RING, kills_in_all());
    EXPECT(checked_version() == 1 + KILLS / 10, "a change was lost");
    EXPECT(ring_size() < 2 << 20, "the file has grown to %" PRIu64 " bytes", ring_size());
}

static struct {
    atomic_uint reading;
    atomic_bool done;
} * crowd;

static void keep_reading(unsigned number)
{
    (void)number;
    latest_version();
    crowd->reading++;
    while (!crowd->done)
        latest_version();
}

/* The readers stop only once the changes are made, so a change that they starve never ends. */
static void change_among_readers(void)
{
    crowd = shared_memory(sizeof *crowd);
    create_ring(RING);
    spawn_many(keep_reading, CROWD);
    for (; crowd->reading < CROWD; nap())
        expect_all_running();
    for (unsigned i = 0; i < CHANGES_EACH; i++)
        add_node(RING, i);
    crowd->done = true;
    wait_for_all();
    EXPECT(checked_version() == 1 + CHANGES_EACH, "a change was lost");
}

static void *keep_changing(void *first)
{
    for (unsigned i = 0; i < CHANGES_EACH; i++) {
        const uint64_t version = add_node(RING, *(const unsigned *)first + i);
        EXPECT(latest_version() >= version, "a reader missed a finished change");
    }
    return NULL;
}

static void change_in_threads(unsigned process)
{
    pthread_t threads[THREADS];
    unsigned firsts[THREADS];
    for (unsigned i = 0; i < THREADS; i++) {
        firsts[i] = (process * THREADS + i) * CHANGES_EACH;
        EXPECT(pthread_create(&threads[i], NULL, keep_changing, &firsts[i]) == 0, "no thread");
    }
    for (unsigned i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void change_together(void)
{
    create_ring(RING);
    spawn_many(change_in_threads, PROCESSES);
    wait_for_all();
    EXPECT(checked_version() == 1 + PROCESSES * THREADS * CHANGES_EACH, "a change was lost");
}

/* All in one change. */
static void add_many_nodes(unsigned count)
{
    static name names[MANY_NODES];
    static mmb_node nodes[MANY_NODES];
    for (unsigned i = 0; i < count; i++) {
        names[i] = name_of(i);
        nodes[i] = (mmb_node){names[i].text, 1};
    }
    MUST(mmb_ring_change(RING, MMB_RING_ADD, nodes, count, NULL, NULL, &err));
}

static void grow_beside_reader(void)
{
    create_ring(RING);
    mmb_ring *old = open_ring(RING);
    spawn(add_many_nodes, MANY_NODES);
    wait_for_all();

    bool stale;
    uint32_t owner;
    mmb_ring *new = open_ring(RING);
    MUST(mmb_ring_is_stale(old, &stale, &err));
    MUST(mmb_ring_locate(old, (mmb_key){"key", 3}, &owner, &err));
    EXPECT(stale && owner == 0, "the old snapshot has changed");
    EXPECT(info_of(new).max_replicas == MANY_NODES + 1, "nodes were lost");
    EXPECT(ring_size() < 1 << 20, "the file has grown to %" PRIu64 " bytes", ring_size());
    printf("%" PRIu64 " bytes\n", ring_size());
    mmb_ring_close(old);
    mmb_ring_close(new);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } tests[] = {
        {"creators", kill_creators},   {"changers", kill_changers},
        {"readers", kill_readers},     {"crowd", change_among_readers},
        {"together", change_together}, {"growth", grow_beside_reader},
    };
    EXPECT(argc == 3, "usage: crash_ring TEST SEED");
    victims_start(argv[2]);
    for (size_t i = 0; i < sizeof tests / sizeof *tests; i++) {
        if (strcmp(tests[i].name, argv[1]) == 0) {
            tests[i].run();
            return 0;
        }
    }
    fail("no test is named %s", argv[1]);
}
