/* Numbers in LMDB's pages that would overflow an offset or a size, and files that shrink. */
#include "core/bytes.h"
#include "ring/db.h"
#include "ring_support.h"

#include <fcntl.h>
#include <unistd.h>

SCRATCH_SUITE(ring_pages);

#define WHOLE "whole.ring"

/* After two commits, the last is on page 0. */
enum {
    PAGE_SIZE_AT = 40,
    FREE_ROOT_AT = 80,
    DEPTH_AT = 94,
    ENTRIES_AT = 120,
    ROOT_AT = 128,
    LAST_PAGE_AT = 136,
    COMMIT_AT = 144,

    RUN_AT = 12,
    OFFSETS_AT = 16,
    KEY_SIZE_AT = 6,
    NODE_SIZE = 8,
};

struct field {
    uint64_t at;
    size_t size;
};

static uint64_t load(struct field field)
{
    uint64_t value = 0;
    const int fd = open(RING, O_RDONLY);
    cr_assert(pread(fd, &value, field.size, (off_t)field.at) == (ssize_t)field.size && !close(fd));
    return value;
}

static void store(struct field field, uint64_t value)
{
    const int fd = open(RING, O_WRONLY);
    cr_assert(pwrite(fd, &value, field.size, (off_t)field.at) == (ssize_t)field.size && !close(fd));
}

static uint64_t page_size(void)
{
    return load((struct field){PAGE_SIZE_AT, 4});
}

/* Where the page lies whose number is stored there. */
static uint64_t page_named_at(uint64_t at)
{
    return load((struct field){at, 8}) * page_size();
}

static uint64_t node_of(uint64_t page, uint64_t index)
{
    return page + load((struct field){page + OFFSETS_AT + 2 * index, 2});
}

static uint64_t value_of(uint64_t node)
{
    return node + NODE_SIZE + load((struct field){node + KEY_SIZE_AT, 2});
}

static void make_two_versions(void)
{
    create_equal_ring(RING, ring_params(MMB_BALANCED), 3);
    change_ring(MMB_RING_ADD, NODES({"x", 1}));
    copy_over(RING, WHOLE);
}

static void assert_damaged(struct field field, uint64_t value)
{
    mmb_ring *ring;
    cr_assert_eq(try_open_ring(0, &ring), MMB_ERR_DAMAGED, "%#llx at %llu: %s",
                 (unsigned long long)value, (unsigned long long)field.at, last_error.message);
    ASSERT_STATUS(mmb_ring_history(RING, NULL, NULL, &last_error), MMB_ERR_DAMAGED);
    ASSERT_STATUS(try_change(MMB_RING_ADD, NODES({"new", 1})), MMB_ERR_DAMAGED);
}

Test(ring_pages, a_huge_number_in_any_field_is_damage_however_long_the_file)
{
    make_two_versions();
    const uint64_t leaf = page_named_at(ROOT_AT);
    const uint64_t first_version = node_of(leaf, 1);
    const uint64_t freed = node_of(page_named_at(FREE_ROOT_AT), 0);
    const struct field fields[] = {
        {PAGE_SIZE_AT, 4},
        {FREE_ROOT_AT, 8},
        {DEPTH_AT, 2},
        {ENTRIES_AT, 8},
        {ROOT_AT, 8},
        {LAST_PAGE_AT, 8},
        {COMMIT_AT, 8},
        {leaf + OFFSETS_AT, 2},
        {node_of(leaf, 0), 4},
        {first_version, 4},
        {first_version + KEY_SIZE_AT, 2},
        {value_of(first_version), 8},
        {page_named_at(value_of(first_version)) + RUN_AT, 4},
        {freed + NODE_SIZE, 8},
        {value_of(freed), 8},
        {value_of(freed) + 8, 8},
    };
    for (size_t i = 0; i < 2 * COUNT_OF(fields); i++) {
        const struct field field = fields[i / 2];
        copy_over(WHOLE, RING);
        cr_assert(i % 2 == 0 || truncate(RING, (off_t)1 << 36) == 0);
        const uint64_t right = load(field);
        const uint64_t top = (uint64_t)1 << (8 * field.size - 1);
        /* The last three come to the right value, once a multiplication has overflowed. */
        const uint64_t values[] = {
            2 * top - 1, 2 * top - 2,     top,
            right + top, right + top / 4, right + (field.size == 8 ? (uint64_t)1 << 52 : top / 2)};
        for (size_t j = 0; j < COUNT_OF(values); j++) {
            store(field, values[j]);
            assert_damaged(field, values[j]);
        }
    }
}

Test(ring_pages, a_ring_with_no_commit_number_left_is_read_but_not_changed)
{
    make_two_versions();
    change_ring(MMB_RING_ADD, NODES({"y", 1}));
    store((struct field){COMMIT_AT, 8}, UINT64_MAX - 1);
    store((struct field){page_size() + COMMIT_AT, 8}, UINT64_MAX);
    ASSERT_STATUS(try_change(MMB_RING_ADD, NODES({"new", 1})), MMB_ERR_DAMAGED);
    mmb_ring *ring = open_ring(0);
    cr_assert_eq(ring_info(ring).version, 3);
    mmb_ring_close(ring);
}

Test(ring_pages, a_file_cut_within_its_first_page_is_truncated)
{
    make_two_versions();
    for (off_t length = 200; length >= 20; length--) {
        mmb_ring *ring;
        cr_assert_eq(truncate(RING, length), 0);
        ASSERT_STATUS(try_open_ring(0, &ring), MMB_ERR_DAMAGED);
        assert_message_has("truncated");
    }
}

Test(ring_pages, a_file_that_is_emptied_while_it_is_open_gives_an_error)
{
    mmb_ring_db db;
    mmb_key record;
    make_two_versions();
    ASSERT_OK(mmb_ring_db_open(&db, RING, true, (mmb_wait){0}, &last_error));
    cr_assert_eq(truncate(RING, 0), 0);
    ASSERT_STATUS(mmb_ring_db_get(&db, 1, &record, &last_error), MMB_ERR_REPLACED);
    ASSERT_STATUS(mmb_ring_db_append(&db, text_key("record"), &last_error), MMB_ERR_REPLACED);
    mmb_ring_db_close(&db);
    cr_assert_eq(size_of_file(RING), 0);
}
