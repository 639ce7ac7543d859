/* A writer never puts a new checksum over damage. */
#include "support.h"

#include <unistd.h>

SCRATCH_SUITE(writer_damage);

enum {
    STATE = 512,
    COUNT = 576,
    TABLE = 1024,
    PAYLOAD = 4096,
    CHUNK = 65536,
    CHUNK_BITS = CHUNK * 8
};

/* Builds "set" afresh, and spoils one byte of it. */
static void build_damaged(mmb_params params, const char *key, size_t offset)
{
    unlink("set");
    BUILD_TEXTS("set", params, key);
    flip_bits("set", offset, 0x40);
}

/* The file must stay damaged, or else be exactly right. */
static void check_add_over(mmb_params params, size_t offset)
{
    build_damaged(params, "1", offset);
    mmb_set *set = NULL;
    mmb_status status = open_at_once("set", MMB_OPEN_WRITE, &set);
    if (status == MMB_OK)
        status = mmb_add_int(set, 2, NULL);
    cr_assert(status == MMB_OK || status == MMB_ERR_DAMAGED);
    mmb_close(set, NULL);
    cr_assert(verify_file("set") == MMB_ERR_DAMAGED ||
                  same_bytes("set", status == MMB_OK ? "after" : "before"),
              "a writer hid damage at %zu of a %s", offset, mmb_kind_name(params.kind));
}

Test(writer_damage, in_any_part_of_any_kind)
{
    const size_t offsets[] = {30,        STATE,      STATE + 5, COUNT,         COUNT + 7,
                              COUNT + 8, COUNT + 16, 700,       TABLE,         TABLE + 7,
                              TABLE + 8, 3000,       PAYLOAD,   PAYLOAD + 4095};
    for (mmb_kind kind = MMB_BLOOM; kind <= MMB_TALLY; kind++) {
        mmb_params params = sample_params(kind);
        params.capacity /= 1000; /* One chunk, so that every key lands in it. */
        unlink("before");
        unlink("after");
        BUILD_TEXTS("before", params, "1");
        BUILD_TEXTS("after", params, "1", "2");
        for (size_t i = 0; i < COUNT_OF(offsets); i++)
            check_add_over(params, offsets[i]);
    }
}

static void assert_stays_damaged(mmb_set *set)
{
    close_set(set);
    ASSERT_STATUS(verify_file("set"), MMB_ERR_DAMAGED);
}

Test(writer_damage, every_kind_of_change_refuses_a_damaged_chunk)
{
    build_damaged(sample_params(MMB_BITMAP), "1", PAYLOAD + 100);
    mmb_set *set = open_with("set", MMB_OPEN_WRITE);
    const int64_t values[] = {CHUNK_BITS, 2, CHUNK_BITS + 1};
    bool found = false;
    ASSERT_STATUS(mmb_add_ints(set, values, 3, &last_error), MMB_ERR_DAMAGED);
    cr_expect(last_error.index <= 1 && has_int(set, values[0]) == (last_error.index == 1));
    cr_expect_not(has_int(set, values[2]));
    ASSERT_STATUS(mmb_test_and_add_int(set, 2, &found, &last_error), MMB_ERR_DAMAGED);
    ASSERT_STATUS(mmb_remove_int(set, 1, NULL, &last_error), MMB_ERR_DAMAGED);
    ASSERT_STATUS(mmb_add_range(set, (mmb_range){0, 9}, &last_error), MMB_ERR_DAMAGED);
    ASSERT_STATUS(mmb_remove_range(set, (mmb_range){0, 9}, &last_error), MMB_ERR_DAMAGED);
    add_int(set, CHUNK_BITS + 2);
    assert_stays_damaged(set);
}

Test(writer_damage, a_stray_bit_in_an_empty_chunk_does_not_become_a_member)
{
    for (mmb_kind kind = MMB_BLOOM; kind <= MMB_TALLY; kind++) {
        build_damaged(sample_params(kind), "2000000", PAYLOAD + 100);
        mmb_set *set = open_with("set", MMB_OPEN_WRITE);
        mmb_status status = MMB_OK;
        for (int64_t value = 0; value < 1000 && status == MMB_OK; value++)
            status = mmb_add_int(set, value, &last_error);
        ASSERT_STATUS(status, MMB_ERR_DAMAGED);
        assert_stays_damaged(set);
    }
}

Test(writer_damage, a_writer_does_not_trust_the_check_of_an_earlier_query)
{
    BUILD_TEXTS("set", sample_params(MMB_BITMAP), "1");
    mmb_set *set = open_with("set", MMB_OPEN_WRITE);
    cr_assert(has_int(set, 1));
    flip_bits("set", PAYLOAD + 100, 1);
    ASSERT_STATUS(mmb_add_int(set, 2, &last_error), MMB_ERR_DAMAGED);
    assert_stays_damaged(set);
}

Test(writer_damage, recovery_leaves_a_damaged_clean_chunk_damaged)
{
    build_damaged(sample_params(MMB_BITMAP), "524288", PAYLOAD + CHUNK + 100);
    abandon("set");
    assert_stays_damaged(open_with("set", MMB_OPEN_WRITE));
}
