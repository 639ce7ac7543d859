/* A stored filter whose set_limit nothing can exceed, changed one key at a time. */
#include "support.h"

#include "kinds/bloom/fields.h"
#include "kinds/kind.h"

SCRATCH_SUITE(unlimited);

enum {
    CAPACITY = 10000
};

static void store_empty_filter(const char *path, mmb_kind kind)
{
    const mmb_params params = {
        .kind = kind, .keys = MMB_KEYS_INT, .capacity = CAPACITY, .fpr = 0.5};
    mmb_header header;
    ASSERT_OK(mmb_header_of_params(&params, &header, &last_error));
    header.bytes[AT_HASH_COUNT] = MMB_LANES;
    mmb_store64(header.bytes + AT_POSITIONS, 32768);
    mmb_store64(header.bytes + AT_SET_LIMIT, 32768);
    mmb_header_finish(&header);

    const mmb_payload_source nothing = {.window_chunks = 1, .threads = 1};
    mmb_output output;
    mmb_build_options options;
    ASSERT_OK(mmb_resolve_build_options(NULL, &options, &last_error));
    ASSERT_OK(mmb_output_begin(&output, path, &options.wait, &last_error));
    ASSERT_OK(mmb_output_write(&output, &header, &nothing, &last_error));
    ASSERT_OK(mmb_output_publish(&output, &last_error));
    mmb_output_end(&output);
}

Test(unlimited, it_is_full_halfway_from_its_rate_to_one)
{
    static const mmb_kind kinds[] = {MMB_BLOOM, MMB_COUNTING};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        const char *path = mmb_kind_name(kinds[i]);
        store_empty_filter(path, kinds[i]);
        mmb_set *set = open_with(path, MMB_OPEN_WRITE);

        mmb_status status = MMB_OK;
        int64_t value = 0;
        for (bool found; status == MMB_OK && value < 200000; value++)
            status = mmb_test_and_add_int(set, value, &found, &last_error);
        cr_expect_eq(status, MMB_ERR_FULL);
        cr_expect_gt(value, CAPACITY);
        cr_expect_float_eq(info_of(set).current_fpr, 0.75, 0.02);
        close_set(set);
    }
}
