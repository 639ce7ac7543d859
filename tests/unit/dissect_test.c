/* Taking files apart, and explaining lookups. */
#include "staged_support.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

SCRATCH_SUITE(dissect);

static void build_sample(mmb_kind kind)
{
    static const int64_t values[] = {0, 7, 7, 100, SAMPLE_SPAN - 1};
    unlink("set");
    build_ints("set", sample_params(kind), values, COUNT_OF(values));
}

/* What a dissection gave. Each piece is compared with the file as it comes. */
struct record {
    int fd;
    uint64_t start;
    uint64_t end;
    size_t pieces;
    size_t most_pieces; /* Zero: no limit. */
    size_t faults;
    uint64_t missing;
};

static bool matches_file(int fd, const mmb_piece *piece)
{
    uint8_t *actual = calloc(2, piece->size);
    const uint8_t *expected = piece->bytes ? piece->bytes : actual + piece->size;
    bool same = pread(fd, actual, piece->size, (off_t)piece->offset) == (ssize_t)piece->size &&
                memcmp(actual, expected, piece->size) == 0;
    free(actual);
    return same;
}

static bool record_piece(void *context, const mmb_piece *piece)
{
    struct record *record = context;
    if (record->pieces++ == 0)
        record->start = record->end = piece->offset;
    if (piece->offset != record->end || piece->size == 0 ||
        (piece->part != MMB_PART_MISSING && !matches_file(record->fd, piece)))
        cr_assert_fail("a wrong piece at %zu", (size_t)piece->offset);

    record->end += piece->size;
    record->faults += piece->fault != NULL;
    record->missing += piece->part == MMB_PART_MISSING ? piece->size : 0;
    return record->pieces != record->most_pieces;
}

static mmb_status dissect(uint64_t offset, uint64_t length, struct record *record)
{
    record->fd = open("set", O_RDONLY | O_CLOEXEC);
    mmb_status status = mmb_dissect("set", offset, length, record_piece, record, &last_error);
    close(record->fd);
    return status;
}

static struct record dissect_all(mmb_status expected)
{
    struct record record = {0};
    ASSERT_STATUS(dissect(0, UINT64_MAX, &record), expected);
    cr_assert_eq(record.start, 0);
    cr_assert_eq(record.end - record.missing, size_of_file("set"));
    return record;
}

Test(dissect, any_stretch_of_a_sound_file_is_covered_without_faults)
{
    uint64_t random = 1;
    for (size_t k = 0; k < COUNT_OF(kinds_that_add); k++) {
        build_sample(kinds_that_add[k]);
        cr_assert_eq(dissect_all(MMB_OK).faults, 0);

        const uint64_t size = size_of_file("set");
        for (int i = 0; i < 100; i++) {
            const uint64_t offset = next_random(&random) % (i % 2 ? size : 1100);
            const uint64_t length =
                1 + next_random(&random) % (size - offset) % (i % 3 ? 40 : size);
            struct record record = {0};
            ASSERT_OK(dissect(offset, length, &record));
            cr_assert(record.start <= offset && offset < record.start + 8);
            cr_assert(record.end >= offset + length && record.end < offset + length + 8);
        }
    }
}

Test(dissect, every_flipped_bit_is_a_fault)
{
    uint64_t random = 2;
    for (size_t k = 0; k < COUNT_OF(kinds_that_add); k++) {
        build_sample(kinds_that_add[k]);
        const size_t size = size_of_file("set");
        for (size_t offset = 4; offset < size; offset += offset < 1200   ? 3
                                                         : offset < 8192 ? 101
                                                                         : 9973) {
            const unsigned mask = 1U << next_random(&random) % 8;
            flip_bits("set", offset, mask);
            cr_assert_gt(dissect_all(MMB_ERR_DAMAGED).faults, 0, "at byte %zu", offset);
            flip_bits("set", offset, mask);
        }
    }
}

Test(dissect, a_truncated_file_is_shown_up_to_its_end)
{
    build_sample(MMB_BITMAP);
    const size_t whole = size_of_file("set");
    for (size_t size = whole - 1; size >= 4; size -= size > 11000 ? 9973 : size > 1100 ? 97 : 1) {
        cr_assert_eq(truncate("set", (off_t)size), 0);
        const struct record record = dissect_all(MMB_ERR_DAMAGED);
        cr_assert_gt(record.missing, 0);
        cr_assert(size < 1024 || record.end == whole);
    }
}

Test(dissect, damage_outside_the_stretch_is_not_looked_for)
{
    build_sample(MMB_BITMAP);
    flip_bits("set", size_of_file("set") - 1, 1);
    ASSERT_OK(dissect(4096, 65536, &(struct record){0}));
    ASSERT_STATUS(dissect(size_of_file("set") - 100, 1, &(struct record){0}), MMB_ERR_DAMAGED);
}

Test(dissect, an_abandoned_file_is_not_damaged)
{
    for (size_t k = 0; k < COUNT_OF(kinds_that_add); k++) {
        build_sample(kinds_that_add[k]);
        abandon("set");
        cr_assert_eq(dissect_all(MMB_OK).faults, 0);
    }
}

Test(dissect, a_table_that_is_in_pieces_is_covered_and_checked)
{
    mmb_set *set = start_live("set", staged_params(MMB_GROWING, 5500000, NO_ERRORS));
    add_run(set, 0, 200);
    cr_assert_eq(dissect_all(MMB_OK).faults, 0);
    close_set(set);
    cr_assert_eq(dissect_all(MMB_OK).faults, 0);
    for (size_t offset = SECOND_TABLE_PAGE - 1; offset <= SECOND_TABLE_PAGE + 4096; offset += 241) {
        flip_bits("set", offset, 1);
        ASSERT_STATUS(dissect(SECOND_TABLE_PAGE - 8, 4 * MIB, &(struct record){0}),
                      MMB_ERR_DAMAGED);
        flip_bits("set", offset, 1);
    }
}

Test(dissect, a_foreign_file_is_plain_bytes)
{
    write_text_file("set", "some text that is longer than a row\n");
    cr_assert_eq(dissect_all(MMB_ERR_FOREIGN).pieces, 3);
}

Test(dissect, the_callback_can_stop_at_any_piece)
{
    build_sample(MMB_TALLY);
    for (size_t most = dissect_all(MMB_OK).pieces; most > 0; most--) {
        struct record record = {.most_pieces = most};
        ASSERT_OK(dissect(0, UINT64_MAX, &record));
        cr_assert_eq(record.pieces, most);
    }
}

static void check_explanation(mmb_set *set, int fd, const char *key)
{
    mmb_explanation lookup = MMB_EXPLANATION_INIT;
    ASSERT_OK(mmb_explain(set, text_key(key), &lookup, &last_error));
    cr_assert_eq(lookup.found, has_text(set, key));
    for (uint32_t i = 0; i < lookup.cell_count; i++) {
        const mmb_cell_reading *cell = &lookup.cells[i];
        uint8_t byte;
        cr_assert_eq(pread(fd, &byte, 1, (off_t)cell->offset), 1);
        cr_assert_eq(cell->value, (unsigned)byte >> cell->bit & ((1U << lookup.cell_bits) - 1));
    }
}

Test(dissect, an_explanation_agrees_with_the_answer_and_the_bytes)
{
    for (size_t k = 0; k < COUNT_OF(kinds_that_add); k++) {
        if (!mmb_kind_has(kinds_that_add[k], MMB_TRAIT_HAS_CELLS))
            continue;
        build_sample(kinds_that_add[k]);
        mmb_set *set = open_set("set");
        const int fd = open("set", O_RDONLY | O_CLOEXEC);
        for (int value = -2; value <= 100; value++) {
            char key[16];
            snprintf(key, sizeof key, "%d", value);
            check_explanation(set, fd, key);
        }
        mmb_explanation lookup = MMB_EXPLANATION_INIT;
        ASSERT_STATUS(mmb_explain(set, text_key("seven"), &lookup, &last_error), MMB_ERR_KEY);
        close(fd);
        close_set(set);
    }
}
