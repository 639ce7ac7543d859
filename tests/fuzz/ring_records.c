/* Forges a ring's head and records, and mends their checksums. The result may be another valid
 * ring, so its answers need only make sense. If its history passes, every version opens, and any
 * change that is accepted leaves a history that passes. */
#include "core/bytes.h"
#include "core/hash.h"
#include "ring_samples.h"

#include <unistd.h>

enum {
    MOST_EDITS = 6,
    MOST_SIZE = 1 << 18,
    CHECKSUM_SIZE = 8,
};

/* Without its checksum. */
struct value {
    uint8_t bytes[MOST_SIZE + CHECKSUM_SIZE];
    size_t size;
};

/* Version 0 stands for the head. */
static MDB_val version_key(uint8_t version, uint8_t name[9])
{
    memset(name, 0, 9);
    name[0] = 'v';
    name[8] = version;
    return version ? (MDB_val){9, name} : (MDB_val){11, "mmbits-ring"};
}

static mmb_key get(MDB_txn *txn, MDB_dbi table, uint8_t version)
{
    uint8_t name[9];
    MDB_val key = version_key(version, name);
    MDB_val found;
    REQUIRE(mdb_get(txn, table, &key, &found) == 0);
    return (mmb_key){found.mv_data, found.mv_size - CHECKSUM_SIZE};
}

static void put(MDB_txn *txn, MDB_dbi table, uint8_t version, struct value *value)
{
    uint8_t name[9];
    MDB_val key = version_key(version, name);
    MDB_val sealed = {value->size + CHECKSUM_SIZE, value->bytes};
    mmb_store64(value->bytes + value->size,
                XXH3_64bits_withSeed(value->bytes, value->size, version));
    REQUIRE(mdb_put(txn, table, &key, &sealed, 0) == 0);
}

/* Puts `text` in place of up to `dropped` bytes. */
static void splice(struct value *value, size_t at, size_t dropped, mmb_key text)
{
    const size_t kept = value->size - at - mmb_min(dropped, value->size - at);
    if (at + text.size + kept > MOST_SIZE)
        return;
    memmove(value->bytes + at + text.size, value->bytes + value->size - kept, kept);
    memcpy(value->bytes + at, text.data, text.size);
    value->size = at + text.size + kept;
}

static void edit(MDB_txn *txn, MDB_dbi table, uint64_t latest, struct choices *choices)
{
    static struct value value;
    const uint8_t version = (uint8_t)(choose_byte(choices) % (latest + 1));
    value.size = 0;
    splice(&value, 0, 0, get(txn, table, version));

    const uint8_t form = choose_byte(choices);
    const size_t width = (size_t)1 << form / 5 % 4;
    const size_t at = choose_number(choices) % (value.size + 1);
    uint64_t number = 0;
    switch (form % 5) {
    case 0:
        memcpy(&number, value.bytes + at, mmb_min(width, value.size - at));
        __attribute__((fallthrough));
    case 1:
        number += choose_number(choices);
        splice(&value, at, width, (mmb_key){&number, width});
        break;
    case 2:
        number = choose_number(choices);
        splice(&value, at, number, choose_key(choices));
        break;
    case 3:
        /* So that one node can own every arc, or be given every move. */
        number = choose_number(choices);
        for (size_t i = at; i + sizeof(uint16_t) <= value.size; i += 2 * width)
            memcpy(value.bytes + i, &number, sizeof(uint16_t));
        break;
    default: {
        const mmb_key other = get(txn, table, (uint8_t)(choose_byte(choices) % (latest + 1)));
        const size_t from = mmb_min(at, other.size);
        splice(&value, at, SIZE_MAX,
               (mmb_key){(const uint8_t *)other.data + from, other.size - from});
    }
    }
    put(txn, table, version, &value);
}

/* A request can be wrong for the ring, as when it removes the last node. */
static bool is_granted(mmb_status status, const mmb_error *err)
{
    if (status != MMB_ERR_ARGUMENT)
        return ring_accepted(status, err);
    check_error(status, err);
    return false;
}

static void ask_with_node_down(const char *name)
{
    mmb_ring_open_options options = MMB_RING_OPEN_OPTIONS_INIT;
    mmb_ring *ring;
    mmb_error err;
    options.down = &name;
    options.down_count = 1;
    if (is_granted(mmb_ring_open(ring_path(), &options, &ring, &err), &err))
        ring_digest(ring);
    mmb_ring_close(ring);
}

static bool try_change(uint8_t form, uint64_t version)
{
    static const char *const names[] = {"a", "c", "d", "new"};
    static const char *const zone = "north";
    const mmb_node node = {names[form / 8 % 4], 1 + form / 32U};
    const mmb_ring_action action = MMB_RING_ADD + form % 8;
    mmb_ring_change_options options = MMB_RING_CHANGE_OPTIONS_INIT;
    mmb_error err;
    if (action > MMB_RING_REBALANCE) {
        ask_with_node_down(node.name);
        return false;
    }
    if (action == MMB_RING_REBALANCE)
        return is_granted(mmb_ring_rebalance(ring_path(), NULL, NULL, &err), &err);
    if (action == MMB_RING_REVERT)
        return is_granted(mmb_ring_revert(ring_path(), version, NULL, NULL, &err), &err);
    options.zones = action == MMB_RING_ZONE ? &zone : NULL;
    return is_granted(mmb_ring_change(ring_path(), action, &node, 1, &options, NULL, &err), &err);
}

static bool answers(uint64_t version)
{
    mmb_ring_open_options options = MMB_RING_OPEN_OPTIONS_INIT;
    mmb_ring *ring;
    mmb_error err;
    options.version = version;
    const mmb_status status = mmb_ring_open(ring_path(), &options, &ring, &err);
    /* The format leaves it to writers to keep labels apart, so the history does not check them. */
    if (status == MMB_ERR_ARGUMENT && strstr(err.message, "are the same node"))
        return true;
    if (!ring_accepted(status, &err))
        return false;
    ring_digest(ring);
    mmb_ring_close(ring);
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct choices choices = {data, size};
    const struct ring_sample *sample = ring_sample_write(&choices, true);
    const uint8_t change = choose_byte(&choices);
    const uint64_t version = 1 + choose_byte(&choices) % sample->latest;

    MDB_dbi table;
    MDB_txn *txn = ring_txn_begin(0, &table);
    unsigned edits = 0;
    for (; edits < MOST_EDITS && choices.size > 0; edits++)
        edit(txn, table, sample->latest, &choices);
    ring_txn_end(txn);
    /* LMDB may have counted pages that it did not write. */
    REQUIRE(truncate(ring_path(), 16 << 20) == 0);

    const bool sound = ring_verify() == sample->latest;
    REQUIRE(sound || edits > 0);
    REQUIRE(answers(version) || !sound);
    REQUIRE(answers(0) || !sound);
    if (try_change(change, version))
        REQUIRE(answers(0) && (!sound || ring_verify() == sample->latest + 1));
    return 0;
}
