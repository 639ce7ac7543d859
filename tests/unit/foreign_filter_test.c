/* DCSO and Guava filters through the public API. */
#include "support.h"

#include <mmbits/foreign.h>
#include <stdio.h>

SCRATCH_SUITE(foreign_filter);

static void write_bytes(const char *path, const void *bytes, size_t size)
{
    FILE *file = fopen(path, "wbe");
    cr_assert(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
}

/* It has every bit set, and so every key. The third word is an error rate of 0.5. */
static void write_dcso(const char *path, uint64_t hash_count, uint64_t bits, uint64_t keys_added)
{
    const uint64_t words[] = {1,    1,          0x3FE0000000000000, hash_count,
                              bits, keys_added, UINT64_MAX,         UINT64_MAX};
    write_bytes(path, words, sizeof words);
}

static mmb_foreign *open_foreign(const char *path, mmb_key_rule keys)
{
    mmb_foreign_options options = MMB_FOREIGN_OPTIONS_INIT;
    mmb_foreign *filter;
    options.keys = keys;
    ASSERT_OK(mmb_foreign_open(path, &options, &filter, &last_error));
    return filter;
}

static void check_overwrite(uint64_t hash_count, uint64_t bits, mmb_status expected)
{
    const mmb_key key = text_key("key");
    mmb_foreign_info info = MMB_FOREIGN_INFO_INIT;
    mmb_answer answer;

    write_dcso("filter", 2, 100, 1);
    write_dcso("new", hash_count, bits, 2);
    mmb_foreign *filter = open_foreign("filter", MMB_KEYS_DEFAULT);
    copy_file("new", "filter", false);
    ASSERT_STATUS(mmb_foreign_has_many(filter, &key, 1, &answer, &last_error), expected);
    cr_assert(expected != MMB_OK || answer == MMB_YES);
    cr_assert_eq(mmb_foreign_get_info(filter, &info), expected);
    mmb_foreign_close(filter);
}

Test(foreign_filter, a_dcso_filter_of_another_shape_written_in_place_gives_no_answer)
{
    check_overwrite(2, 128, MMB_ERR_REPLACED);
    check_overwrite(2, 64, MMB_ERR_REPLACED);
    check_overwrite(1, 100, MMB_ERR_REPLACED);
    check_overwrite(2, 100, MMB_OK);
}

Test(foreign_filter, guavas_longs_are_found_unless_the_string_funnel_is_named)
{
    static const uint8_t seven_and_42[] = {1, 3, 0, 0, 0, 1, 1, 4, 0, 0, 0x10, 0, 0, 0x80};
    const mmb_key keys[] = {text_key("word"), text_key("7"), text_key("8"), text_key("42")};
    mmb_answer answers[COUNT_OF(keys)];
    write_bytes("filter", seven_and_42, sizeof seven_and_42);

    mmb_foreign *filter = open_foreign("filter", MMB_KEYS_DEFAULT);
    ASSERT_OK(mmb_foreign_has_many(filter, keys, COUNT_OF(keys), answers, &last_error));
    cr_assert_arr_eq(answers, ((mmb_answer[]){MMB_NO, MMB_YES, MMB_NO, MMB_YES}), sizeof answers);
    mmb_foreign_close(filter);

    filter = open_foreign("filter", MMB_KEYS_BYTES);
    ASSERT_OK(mmb_foreign_has_many(filter, keys, COUNT_OF(keys), answers, &last_error));
    cr_assert_arr_eq(answers, ((mmb_answer[COUNT_OF(keys)]){MMB_NO}), sizeof answers);
    mmb_foreign_close(filter);
}

static mmb_answer answer_of(mmb_key_rule keys, const char *text)
{
    const mmb_key key = text_key(text);
    mmb_answer answer = MMB_INVALID;
    mmb_foreign *filter = open_foreign("filter", keys);
    (void)mmb_foreign_has_many(filter, &key, 1, &answer, NULL);
    mmb_foreign_close(filter);
    return answer;
}

/* Makes a filter of one hash and 128 bits that holds just these bytes, by trying each bit. */
static void write_filter_of(mmb_foreign_format format, const char *text)
{
    for (unsigned bit = 0; bit < 128; bit++) {
        uint64_t dcso[8] = {1, 1, 0x3FE0000000000000, 1, 128, 1};
        uint8_t guava[22] = {1, 1, 0, 0, 0, 2};
        dcso[6 + bit / 64] = (uint64_t)1 << bit % 64;
        guava[6 + bit / 8] = (uint8_t)(1 << bit % 8);
        if (format == MMB_DCSO)
            write_bytes("filter", dcso, sizeof dcso);
        else
            write_bytes("filter", guava, sizeof guava);
        if (answer_of(MMB_KEYS_BYTES, text) == MMB_YES)
            return;
    }
    cr_assert_fail("no bit is that of %s", text);
}

static void check_digests(mmb_foreign_format format)
{
    write_filter_of(format, "C0FFEE19");
    cr_expect_eq(answer_of(MMB_KEYS_BYTES, "c0ffee19"), MMB_NO);
    cr_expect_eq(answer_of(MMB_KEYS_HEX, " c0ffEE19 "), MMB_YES);
    for (unsigned last = 0; last < 256; last++) {
        char lower[9];
        char upper[9];
        (void)snprintf(lower, sizeof lower, "c0ffee%02x", last);
        (void)snprintf(upper, sizeof upper, "C0FFEE%02X", last);
        const bool held = answer_of(MMB_KEYS_BYTES, lower) == MMB_YES ||
                          answer_of(MMB_KEYS_BYTES, upper) == MMB_YES;
        cr_assert_eq(answer_of(MMB_KEYS_HEX, lower), held ? MMB_YES : MMB_NO, "%s", lower);
    }
    cr_expect_eq(answer_of(MMB_KEYS_HEX, "coffee19"), MMB_INVALID);
    write_filter_of(format, "c0ffee19");
    cr_expect_eq(answer_of(MMB_KEYS_HEX, "C0FFee19"), MMB_YES);

    static const char *const stored[] = {
        "123e4567-e89b-12d3-a456-426614174000", "123E4567-E89B-12D3-A456-426614174000",
        "123e4567e89b12d3a456426614174000", "123E4567E89B12D3A456426614174000"};
    for (size_t i = 0; i < COUNT_OF(stored); i++) {
        write_filter_of(format, stored[i]);
        cr_expect_eq(answer_of(MMB_KEYS_HEX, "123E4567-e89b-12d3-a456-426614174000"), MMB_YES);
    }
}

Test(foreign_filter, a_digest_is_asked_in_both_cases)
{
    check_digests(MMB_DCSO);
    check_digests(MMB_GUAVA);
}

Test(foreign_filter, an_unsigned_integer_is_guavas_long_of_the_same_bits)
{
    write_filter_of(MMB_GUAVA, "\377\377\377\377\377\377\377\377");
    cr_expect_eq(answer_of(MMB_KEYS_INT, "-1"), MMB_YES);
    cr_expect_eq(answer_of(MMB_KEYS_UINT, "18446744073709551615"), MMB_YES);
    cr_expect_eq(answer_of(MMB_KEYS_UINT, "-1"), MMB_INVALID);
}
