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
