/* A page that is zeroed in a chunk which writers have changed, and which so has no checksum. */
#include "support.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    PAYLOAD = 4096,
    PAGE = 4096,
    CHUNK = 65536,
    KEYS = 60000,
};

static const mmb_kind filters[] = {MMB_BLOOM, MMB_COUNTING};
static int64_t *keys;

static void start(void)
{
    enter_scratch();
    keys = random_ints(1, KEYS);
}

static void finish(void)
{
    free(keys);
    remove_scratch();
}

TestSuite(floor, .init = start, .fini = finish);

/* A filter that was sealed with `sealed` keys, and now has all of them. */
static mmb_set *grow_filter(mmb_kind kind, size_t sealed)
{
    unlink("set");
    build_ints("set", sample_params(kind), keys, sealed);
    mmb_set *writer = open_with("set", MMB_OPEN_WRITE);
    ASSERT_OK(mmb_add_ints(writer, keys + sealed, KEYS - sealed, &last_error));
    return writer;
}

/* A new reader must find every key, or fail. */
static mmb_status ask_all(const char *path)
{
    static mmb_answer answers[KEYS];
    mmb_set *set = open_set(path);
    const mmb_status status = mmb_has_ints(set, keys, KEYS, answers, &last_error);
    cr_assert(status != MMB_OK || count_found(set, keys, KEYS) == KEYS, "%s lost keys", path);
    close_set(set);
    return status;
}

static mmb_status repair(const char *path)
{
    mmb_set *set = NULL;
    const mmb_status status = open_at_once(path, MMB_OPEN_WRITE, &set);
    return status == MMB_OK ? mmb_close(set, &last_error) : status;
}

static mmb_status snapshot(const char *path)
{
    return mmb_merge("snapshot", &path, 1, MMB_UNION, NULL, &last_error);
}

static void assert_stays_damaged(const char *path)
{
    ASSERT_STATUS(ask_all(path), MMB_ERR_DAMAGED);
    ASSERT_STATUS(verify_file(path), MMB_ERR_DAMAGED);
    ASSERT_STATUS(repair(path), MMB_ERR_DAMAGED);
    cr_assert_neq(snapshot(path), MMB_OK);
    ASSERT_STATUS(ask_all(path), MMB_ERR_DAMAGED);
    ASSERT_STATUS(verify_file(path), MMB_ERR_DAMAGED);
}

/* A page has a sixteenth of a chunk's cells, so its loss shows until they have grown by a
 * fifteenth. Here they have grown by a twentieth. */
Test(floor, any_page_is_missed_at_first_touch_while_live_and_after_a_reboot)
{
    for (size_t i = 0; i < COUNT_OF(filters); i++)
        for (size_t page = 0; page < CHUNK / PAGE; page++) {
            mmb_set *writer = grow_filter(filters[i], KEYS / 21 * 20);
            copy_file("set", "rebooted", true);
            ASSERT_OK(ask_all("rebooted"));

            zero_bytes("set", PAYLOAD + page * PAGE, PAGE);
            ASSERT_STATUS(ask_all("set"), MMB_ERR_DAMAGED);
            ASSERT_STATUS(mmb_close(writer, &last_error), MMB_ERR_DAMAGED);
            assert_stays_damaged("set");

            zero_bytes("rebooted", PAYLOAD + page * PAGE, PAGE);
            assert_stays_damaged("rebooted");
        }
}

Test(floor, a_sync_raises_the_floors)
{
    mmb_set *writer = grow_filter(MMB_BLOOM, 0);
    ASSERT_OK(mmb_sync(writer, &last_error));
    zero_bytes("set", PAYLOAD, PAGE);
    ASSERT_STATUS(ask_all("set"), MMB_ERR_DAMAGED);
    ASSERT_STATUS(mmb_close(writer, &last_error), MMB_ERR_DAMAGED);
}

Test(floor, far_above_it_the_count_still_stops_merging_and_sealing)
{
    for (size_t i = 0; i < COUNT_OF(filters); i++) {
        mmb_set *writer = grow_filter(filters[i], 0);
        if (filters[i] == MMB_COUNTING) {
            add_int(writer, 7);
            cr_assert(remove_int(writer, 7));
        }
        zero_bytes("set", PAYLOAD, PAGE);
        ASSERT_STATUS(snapshot("set"), MMB_ERR_DAMAGED);
        ASSERT_STATUS(mmb_close(writer, &last_error), MMB_ERR_DAMAGED);
        assert_stays_damaged("set");
    }
}

Test(floor, adds_that_fill_the_page_again_do_not_hide_it)
{
    mmb_set *writer = grow_filter(MMB_BLOOM, KEYS - 1000);
    zero_bytes("set", PAYLOAD, PAGE);
    for (int64_t value = 0; value < KEYS / 2; value++)
        add_int(writer, value);
    ASSERT_STATUS(mmb_close(writer, &last_error), MMB_ERR_DAMAGED);
    assert_stays_damaged("set");
}

Test(floor, removals_are_not_taken_for_damage)
{
    mmb_set *writer = grow_filter(MMB_COUNTING, KEYS - 1000);
    ASSERT_OK(mmb_sync(writer, &last_error));
    ASSERT_OK(mmb_remove_ints(writer, keys + 1, KEYS - 1, NULL, &last_error));
    copy_file("set", "rebooted", true);
    ASSERT_OK(verify_file("set"));
    close_set(writer);
    ASSERT_OK(repair("rebooted"));
    cr_assert(same_bytes("set", "rebooted"));
}
