#include "ring_samples.h"

#include "core/hash.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define NODES(...)                                                                                 \
    (const mmb_node[]){__VA_ARGS__}, sizeof((const mmb_node[]){__VA_ARGS__}) / sizeof(mmb_node)

enum {
    KEYS = 16,
    MOST_REPLICAS = 4,
};

static char folder[] = "/dev/shm/mmbits-fuzz-XXXXXX";
static char path[sizeof folder + sizeof "/ring"];

static void remove_folder(void)
{
    unlink(path);
    rmdir(folder);
}

const char *ring_path(void)
{
    if (path[0] == '\0') {
        REQUIRE(mkdtemp(folder) && atexit(remove_folder) == 0);
        snprintf(path, sizeof path, "%s/ring", folder);
    }
    return path;
}

static void create(mmb_ring_scheme scheme, uint32_t vnodes)
{
    mmb_ring_params params = MMB_RING_PARAMS_INIT;
    params.scheme = scheme;
    params.vnodes = vnodes;
    REQUIRE(mmb_ring_create(ring_path(), &params, NODES({"a", 1}, {"b:11211", 2}, {"c", 1}),
                            NULL) == MMB_OK);
}

static void change(mmb_ring_action action, const mmb_node *nodes, size_t count,
                   const char *const *zones)
{
    mmb_ring_change_options options = MMB_RING_CHANGE_OPTIONS_INIT;
    options.zones = zones;
    REQUIRE(mmb_ring_change(ring_path(), action, nodes, count, &options, NULL, NULL) == MMB_OK);
}

static void add_set_and_remove(void)
{
    change(MMB_RING_ADD, NODES({"d", 1}, {"é", 3}), NULL);
    change(MMB_RING_SET, NODES({"a", 2}), NULL);
    change(MMB_RING_REMOVE, NODES({"c", 0}), NULL);
}

static void make_new(void)
{
    create(MMB_KETAMA, 2);
}

static void make_twemproxy(void)
{
    create(MMB_TWEMPROXY, 4);
    add_set_and_remove();
    REQUIRE(mmb_ring_revert(ring_path(), 2, NULL, NULL, NULL) == MMB_OK);
}

/* Long names give its tree a branch page, and one record pages of its own. */
static void make_large(void)
{
    static char names[20][MMB_MAX_NODE_NAME + 1];
    mmb_node nodes[20];
    for (int i = 0; i < 20; i++) {
        memset(names[i], 'A' + i, MMB_MAX_NODE_NAME);
        nodes[i] = (mmb_node){names[i], 1};
    }
    create(MMB_KETAMA, 1);
    change(MMB_RING_ADD, nodes, 20, NULL);
    for (size_t i = 0; i < 20; i += 5)
        change(MMB_RING_REMOVE, nodes + i, 5, NULL);
}

static void make_balanced(void)
{
    create(MMB_BALANCED, 0);
    add_set_and_remove();
    change(MMB_RING_ADD, NODES({"c", 1}), NULL);
}

static void make_zoned(void)
{
    create(MMB_BALANCED, 0);
    change(MMB_RING_ZONE, NODES({"a", 0}, {"c", 0}), (const char *const[]){"east", "west"});
    change(MMB_RING_ADD, NODES({"d", 1}), (const char *const[]){"east"});
    change(MMB_RING_REMOVE, NODES({"c", 0}), NULL);
    REQUIRE(mmb_ring_rebalance(ring_path(), NULL, NULL, NULL) == MMB_OK);
    REQUIRE(mmb_ring_revert(ring_path(), 2, NULL, NULL, NULL) == MMB_OK);
    change(MMB_RING_REMOVE, NODES({"a", 0}), NULL);
}

static void keep(struct ring_sample *sample)
{
    struct stat status;
    const int fd = open(ring_path(), O_RDONLY | O_CLOEXEC);
    REQUIRE(fd >= 0 && fstat(fd, &status) == 0);
    sample->size = (size_t)status.st_size;
    sample->bytes = malloc(sample->size);
    REQUIRE(sample->bytes && read(fd, sample->bytes, sample->size) == status.st_size);
    REQUIRE(close(fd) == 0);

    sample->latest = ring_verify();
    REQUIRE(sample->latest > 0 && sample->latest <= MOST_VERSIONS);
    for (uint64_t version = 1; version <= sample->latest; version++) {
        mmb_ring *ring = ring_open_version(version);
        REQUIRE(ring);
        sample->digests[version] = ring_digest(ring);
        mmb_ring_close(ring);
    }
}

const struct ring_sample *ring_sample_write(struct choices *choices, bool balanced_too)
{
    static void (*const makers[])(void) = {make_new, make_twemproxy, make_large, make_balanced,
                                           make_zoned};
    static struct ring_sample samples[sizeof makers / sizeof *makers];
    const size_t which =
        choose_byte(choices) % (sizeof makers / sizeof *makers - (balanced_too ? 0 : 2));
    struct ring_sample *sample = &samples[which];
    if (!sample->bytes) {
        unlink(ring_path());
        makers[which]();
        keep(sample);
    }
    const int fd = open(ring_path(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    REQUIRE(fd >= 0 && write(fd, sample->bytes, sample->size) == (ssize_t)sample->size);
    REQUIRE(close(fd) == 0);
    return sample;
}

MDB_txn *ring_txn_begin(unsigned flags, MDB_dbi *table)
{
    MDB_env *env;
    MDB_txn *txn;
    REQUIRE(mdb_env_create(&env) == 0 && mdb_env_set_mapsize(env, 16 << 20) == 0);
    REQUIRE(mdb_env_open(env, ring_path(), MDB_NOSUBDIR | MDB_NOLOCK | flags, 0600) == 0);
    REQUIRE(mdb_txn_begin(env, NULL, flags, &txn) == 0 && mdb_dbi_open(txn, NULL, 0, table) == 0);
    return txn;
}

void ring_txn_end(MDB_txn *txn)
{
    MDB_env *env = mdb_txn_env(txn);
    REQUIRE(mdb_txn_commit(txn) == 0);
    mdb_env_close(env);
}

bool ring_accepted(mmb_status status, const mmb_error *err)
{
    if (status == MMB_OK)
        return true;
    check_error(status, err);
    const bool blames_file =
        status == MMB_ERR_DAMAGED || status == MMB_ERR_FOREIGN || status == MMB_ERR_VERSION;
    if (!blames_file)
        fprintf(stderr, "%s\n", err->message);
    REQUIRE(blames_file);
    return false;
}

mmb_ring *ring_open_version(uint64_t version)
{
    mmb_ring_open_options options = MMB_RING_OPEN_OPTIONS_INIT;
    mmb_ring *ring;
    mmb_error err;
    options.version = version;
    const bool opened = ring_accepted(mmb_ring_open(ring_path(), &options, &ring, &err), &err);
    REQUIRE(opened == (ring != NULL));
    return ring;
}

static uint64_t digest_nodes(const mmb_ring *ring, const mmb_ring_info *info)
{
    uint64_t digest = 0;
    uint64_t weight = 0;
    double shares = 0;
    for (uint32_t i = 0; i < info->node_count; i++) {
        const mmb_node node = mmb_ring_node(ring, i);
        const char *zone = mmb_ring_zone(ring, i);
        const double share = mmb_ring_share(ring, i);
        REQUIRE(node.name && node.weight >= 1 && node.weight <= MMB_MAX_WEIGHT);
        REQUIRE(i == 0 || strcmp(mmb_ring_node(ring, i - 1).name, node.name) < 0);
        digest = XXH3_64bits_withSeed(node.name, strlen(node.name), digest + node.weight);
        digest = XXH3_64bits_withSeed(&share, sizeof share, digest);
        if (zone)
            digest = XXH3_64bits_withSeed(zone, strlen(zone), digest);
        weight += node.weight;
        shares += share;
    }
    /* Each share is a whole number of the 2^32 positions, so the sum is exact. */
    REQUIRE(weight == info->total_weight && shares == 1);
    return digest;
}

uint64_t ring_digest(const mmb_ring *ring)
{
    mmb_ring_info info = MMB_RING_INFO_INIT;
    REQUIRE(mmb_ring_get_info(ring, &info) == MMB_OK);
    REQUIRE(info.max_replicas >= 1 && info.max_replicas <= info.node_count);
    const uint32_t replicas = info.max_replicas < MOST_REPLICAS ? info.max_replicas : MOST_REPLICAS;
    uint64_t digest = digest_nodes(ring, &info);

    for (unsigned number = 0; number < KEYS; number++) {
        char text[16];
        const mmb_key key = {text, (size_t)snprintf(text, sizeof text, "%u", 1000 + number)};
        uint32_t nodes[MOST_REPLICAS];
        const mmb_status status = mmb_ring_locate_many(ring, &key, 1, replicas, nodes, NULL);
        /* A forged head can have a key rule under which this is no key. */
        if (status == MMB_ERR_KEY)
            continue;
        REQUIRE(status == MMB_OK);
        for (uint32_t i = 0; i < replicas; i++) {
            REQUIRE(nodes[i] < info.node_count);
            for (uint32_t earlier = 0; earlier < i; earlier++)
                REQUIRE(nodes[earlier] != nodes[i]);
        }
        digest = XXH3_64bits_withSeed(nodes, replicas * sizeof *nodes, digest);
    }
    return digest;
}

static void count_event(void *context, const mmb_ring_event *event)
{
    uint64_t *count = context;
    REQUIRE(event->version == ++*count && event->moved >= 0 && event->moved <= 1);
    REQUIRE(event->node_count >= 1 && event->reverted_to < event->version);
    for (uint32_t i = 0; i < event->changed_count; i++)
        REQUIRE(strlen(event->changed[i].name) <= MMB_MAX_NODE_NAME &&
                (!event->zones[i] || strlen(event->zones[i]) <= MMB_MAX_NODE_NAME));
}

uint64_t ring_verify(void)
{
    uint64_t count = 0;
    mmb_error err;
    const mmb_status status = mmb_ring_history(ring_path(), count_event, &count, &err);
    return ring_accepted(status, &err) ? count : 0;
}
