/* A damaged ring gives an error or the right answer: never an older version, and never a crash. */
#include "core/bytes.h"
#include "core/hash.h"
#include "ring/records.h"
#include "ring_support.h"

#include <fcntl.h>
#include <lmdb.h>
#include <stdlib.h>
#include <unistd.h>

SCRATCH_SUITE(ring_damage);

#define WHOLE "whole.ring"

enum {
    PAGE = 4096,
    META_SIZE = 152,
    LAST_PAGE_AT = 136,
    MOST_VERSIONS = 64,
};

static uint64_t latest;
static uint64_t fingerprints[MOST_VERSIONS + 1];

static void make_history(mmb_ring_scheme scheme, uint64_t versions)
{
    mmb_ring_params params = ring_params(scheme);
    params.vnodes = scheme == MMB_BALANCED ? 0 : 2;
    create_equal_ring(RING, params, 20);
    for (latest = 0; latest < versions;) {
        if (latest > 0)
            change_ring(MMB_RING_ADD, NODES({node_name(20 + (unsigned)latest), 1}));
        mmb_ring *ring = open_ring(0);
        fingerprints[++latest] = ring_fingerprint(ring);
        mmb_ring_close(ring);
    }
    copy_over(RING, WHOLE);
}

static bool is_accepted(mmb_status status)
{
    if (status != MMB_OK && status != MMB_ERR_DAMAGED && status != MMB_ERR_FOREIGN)
        cr_assert_fail("status %d: %s", status, last_error.message);
    return status == MMB_OK;
}

static bool opens_rightly(uint64_t version)
{
    mmb_ring *ring;
    if (!is_accepted(try_open_ring(version, &ring)))
        return false;
    if (ring_fingerprint(ring) != fingerprints[version ? version : latest])
        cr_assert_fail("a wrong answer from version %d", (int)ring_info(ring).version);
    mmb_ring_close(ring);
    return true;
}

/* If the history passes its check, versions must open. */
static bool is_noticed(void)
{
    const bool opens = opens_rightly(0) && opens_rightly(1);
    if (!is_accepted(mmb_ring_history(RING, NULL, NULL, &last_error)))
        return true;
    cr_assert(opens);
    return false;
}

static void assert_refused(mmb_status status, const char *cause)
{
    mmb_ring *ring;
    copy_over(RING, "copy");
    ASSERT_STATUS(try_change(MMB_RING_ADD, NODES({"new", 1})), status);
    ASSERT_STATUS(mmb_ring_history(RING, NULL, NULL, &last_error), status);
    ASSERT_STATUS(try_open_ring(0, &ring), status);
    assert_message_has(cause);
    cr_assert(same_bytes(RING, "copy") && access(RING "-lock", F_OK) != 0);
}

struct editor {
    MDB_env *env;
    MDB_txn *txn;
    MDB_dbi table;
};

static struct editor edit(const char *table, unsigned flags)
{
    struct editor editor;
    cr_assert(!mdb_env_create(&editor.env) && !mdb_env_set_maxdbs(editor.env, 1) &&
              !mdb_env_open(editor.env, RING, MDB_NOSUBDIR | MDB_NOLOCK | MDB_NOSYNC, 0600) &&
              !mdb_txn_begin(editor.env, NULL, 0, &editor.txn) &&
              !mdb_dbi_open(editor.txn, table, flags, &editor.table));
    return editor;
}

static void put_and_close(struct editor editor, MDB_val key, MDB_val value)
{
    cr_assert(!mdb_put(editor.txn, editor.table, &key, &value, 0) && !mdb_txn_commit(editor.txn));
    mdb_env_close(editor.env);
}

/* Changes a byte of a version's record, or of the head for 0, and mends the checksum if asked. */
static bool forge(uint8_t version, size_t offset, uint8_t mask, bool reseal)
{
    static uint8_t bytes[1 << 18];
    uint8_t name[9] = {'v', [8] = version};
    MDB_val key = version ? (MDB_val){sizeof name, name} : (MDB_val){11, "mmbits-ring"};
    MDB_val value;
    const struct editor editor = edit(NULL, 0);
    cr_assert_eq(mdb_get(editor.txn, editor.table, &key, &value), 0);
    value.mv_data = memcpy(bytes, value.mv_data, value.mv_size);
    const size_t size = value.mv_size - sizeof(uint64_t);
    bytes[offset] ^= mask;
    if (reseal)
        mmb_store64(bytes + size, XXH3_64bits_withSeed(bytes, size, version));
    put_and_close(editor, key, value);
    return offset < size;
}

Test(ring_damage, other_files_are_refused_and_left_alone)
{
    write_text_file(RING, "");
    assert_refused(MMB_ERR_FOREIGN, "empty");
    write_text_file(RING, "a\n");
    assert_refused(MMB_ERR_FOREIGN, "not a ring");
    unlink(RING);
    create_set(RING, bitmap_params(0, 100));
    assert_refused(MMB_ERR_FOREIGN, "is a set");

    static const struct {
        const char *table;
        unsigned flags;
    } others[] = {{NULL, 0}, {NULL, MDB_DUPSORT}, {"table", MDB_CREATE}};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        unlink(RING);
        put_and_close(edit(others[i].table, others[i].flags), (MDB_val){1, "k"}, (MDB_val){1, "v"});
        assert_refused(MMB_ERR_FOREIGN, "LMDB file, but not a ring");
    }
}

Test(ring_damage, a_newer_format_flag_or_scheme_is_told_from_damage)
{
    for (size_t field = 0; field < 4; field++) {
        make_history(MMB_BALANCED, 1);
        forge(0, field * sizeof(uint32_t), 0x40, true);
        assert_refused(MMB_ERR_VERSION, "newer mmbits");
    }
}

Test(ring_damage, every_truncation_is_refused)
{
    make_history(MMB_BALANCED, 6);
    for (size_t length = size_of_file(RING) - PAGE / 2; length > 0; length -= PAGE / 2) {
        cr_assert_eq(truncate(RING, (off_t)length), 0);
        assert_refused(MMB_ERR_DAMAGED, "truncated");
    }
}

Test(ring_damage, each_page_zeroed_in_turn)
{
    static const uint8_t zeros[PAGE];
    make_history(MMB_BALANCED, 6);
    unsigned noticed = 0;
    for (size_t at = 0; at < size_of_file(WHOLE); at += PAGE) {
        copy_over(WHOLE, RING);
        const int fd = open(RING, O_WRONLY);
        cr_assert(pwrite(fd, zeros, PAGE, (off_t)at) == PAGE && close(fd) == 0);
        noticed += is_noticed();
        if (is_accepted(try_change(MMB_RING_ADD, NODES({"new", 1}))))
            cr_assert(opens_rightly(latest));
    }
    cr_assert_gt(noticed, sizeof(uint16_t) * MMB_ARCS / PAGE);
}

Test(ring_damage, a_flipped_byte_in_a_record_is_named)
{
    make_history(MMB_BALANCED, 3);
    forge(0, 24, 1, false);
    assert_refused(MMB_ERR_DAMAGED, "head fails its checksum");
    for (uint8_t version = 1; version <= 3; version++) {
        copy_over(WHOLE, RING);
        forge(version, 1000, 1, false);
        assert_refused(MMB_ERR_DAMAGED, "fails its checksum");
        cr_assert(version == 1 || opens_rightly(version - 1));
    }
}

/* One of these flips makes LMDB take the commit before the last. */
Test(ring_damage, no_flip_in_the_front_pages_brings_back_an_older_version)
{
    for (uint64_t versions = 2; versions <= 3; versions++) {
        make_history(MMB_KETAMA, versions);
        for (size_t bit = 0; bit < 2 * META_SIZE * 8; bit++) {
            const size_t at = bit % 2 * PAGE + bit / 16;
            flip_bits(RING, at, 1U << bit / 2 % 8);
            opens_rightly(0);
            flip_bits(RING, at, 1U << bit / 2 % 8);
        }
    }
}

/* When the write of a commit's page fails, LMDB puts back only these two fields of it. */
Test(ring_damage, a_withdrawn_commit_is_not_damage)
{
    uint64_t fields[2];
    make_history(MMB_KETAMA, 3);
    const int fd = open(RING, O_RDWR);
    cr_assert_eq(pread(fd, fields, sizeof fields, LAST_PAGE_AT), sizeof fields);
    change_ring(MMB_RING_ADD, NODES({"new", 1}));
    cr_assert_eq(pwrite(fd, fields, sizeof fields, LAST_PAGE_AT), sizeof fields);
    cr_assert(ftruncate(fd, (off_t)size_of_file(RING) + 50 * PAGE) == 0 && close(fd) == 0);
    cr_assert(!is_noticed());
    cr_assert_eq(change_ring(MMB_RING_ADD, NODES({"new", 1})).version, 4);
}

Test(ring_damage, random_flips_neither_crash_nor_spread)
{
    const char *wanted = getenv("RING_FLIPS"); /* For a longer search. */
    const uint64_t flips = wanted ? strtoull(wanted, NULL, 10) : 200;
    uint64_t random = 1;
    make_history(MMB_KETAMA, MOST_VERSIONS);
    const size_t pages = size_of_file(WHOLE) / PAGE;
    for (uint64_t round = 0; round < flips; round++) {
        /* LMDB's own structures are mostly at a page's two ends. */
        const size_t places[] = {next_random(&random) % 64, PAGE - 1 - next_random(&random) % 128,
                                 next_random(&random) % PAGE};
        copy_over(WHOLE, RING);
        const size_t at = next_random(&random) % pages * PAGE + places[round % 3];
        const uint8_t draw = (uint8_t)next_random(&random);
        const unsigned mask = round % 2 ? 1U << draw % 8 : 1 + draw % 255U;
        flip_bits(RING, at, mask);
        const bool noticed = is_noticed();
        const bool changed = is_accepted(try_change(MMB_RING_ADD, NODES({"new", 1})));
        if (!noticed) {
            cr_assert(changed && opens_rightly(latest), "after %#x at %zu: %s", mask, at,
                      last_error.message);
            ASSERT_OK(mmb_ring_history(RING, NULL, NULL, &last_error));
        }
    }
}

/* Such a record may be another valid one, so all that is asked is that every use of it is safe. */
Test(ring_damage, a_forged_record_with_a_good_checksum_is_safe)
{
    const mmb_ring_change_options dry = {.struct_size = sizeof dry, .flags = MMB_RING_DRY_RUN};
    unsigned refused = 0;
    for (mmb_ring_scheme scheme = MMB_BALANCED; scheme <= MMB_KETAMA; scheme++) {
        make_history(scheme, 2);
        for (size_t trial = 0; trial < 3 * 2 * 64; trial++) {
            mmb_ring *ring;
            copy_over(WHOLE, RING);
            if (!forge((uint8_t)(trial % 3), trial / 6, trial % 2 ? 0x01 : 0x80, true))
                continue;
            if (try_open_ring(0, &ring) != MMB_OK) {
                cr_assert(last_error.status == MMB_ERR_DAMAGED ||
                          last_error.status == MMB_ERR_VERSION);
                refused++;
                continue;
            }
            cr_assert(owner_of(ring, text_key("key")));
            mmb_ring_close(ring);
            const mmb_status status =
                mmb_ring_change(RING, MMB_RING_ADD, NODES({"z", 1}), &dry, NULL, &last_error);
            cr_assert(status == MMB_ERR_ARGUMENT || is_accepted(status));
        }
    }
    cr_assert_gt(refused, 300);
}

Test(ring_damage, a_copy_made_by_lmdb_is_sound)
{
    make_history(MMB_BALANCED, 12);
    for (unsigned flags = 0; flags <= MDB_CP_COMPACT; flags++) {
        MDB_env *env;
        cr_assert(!unlink(RING) && !mdb_env_create(&env) &&
                  !mdb_env_open(env, WHOLE, MDB_NOSUBDIR | MDB_NOLOCK | MDB_RDONLY, 0) &&
                  !mdb_env_copy2(env, RING, flags));
        mdb_env_close(env);
        cr_assert(!is_noticed());
        change_ring(MMB_RING_ADD, NODES({"new", 1}));
        cr_assert(opens_rightly(latest));
    }
}
