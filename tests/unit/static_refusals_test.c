/* What a static filter will not do, and what a build of one will not replace. */
#include "static_support.h"

#include <stdio.h>
#include <stdlib.h>

SCRATCH_SUITE(static_refusals);

static void assert_names_the_way(mmb_status status)
{
    ASSERT_STATUS(status, MMB_ERR_ARGUMENT);
    assert_message_has("a static filter cannot");
    assert_message_has("build it again from all of the keys");
}

Test(static_refusals, it_is_never_changed)
{
    const mmb_params params = static_params(MMB_KEYS_INT, 10);
    BUILD_TEXTS("set", params, "1");
    copy_file("set", "copy", true);
    mmb_set *set;
    assert_names_the_way(open_at_once("set", MMB_OPEN_WRITE, &set));
    assert_names_the_way(mmb_create("new", &params, &last_error));

    set = open_set("set");
    assert_names_the_way(mmb_add_int(set, 2, &last_error));
    assert_names_the_way(mmb_remove_int(set, 1, NULL, &last_error));
    close_set(set);
    cr_assert(same_bytes("set", "copy") && count_entries(".") == 2);
}

Test(static_refusals, it_is_merged_with_nothing)
{
    BUILD_TEXTS("set", static_params(MMB_KEYS_INT, 10), "1");
    BUILD_TEXTS("wider", static_params(MMB_KEYS_INT, 20), "1");
    BUILD_TEXTS("bitmap", sample_params(MMB_BITMAP), "1");
    const char *const pairs[][2] = {
        {"set", "set"}, {"set", "wider"}, {"set", "bitmap"}, {"bitmap", "set"}};
    const mmb_set_operation operations[] = {MMB_UNION, MMB_INTERSECTION, MMB_DIFFERENCE, MMB_XOR};
    for (size_t p = 0; p < COUNT_OF(pairs); p++)
        for (size_t o = 0; o < COUNT_OF(operations); o++)
            assert_names_the_way(mmb_merge("new", pairs[p], 2, operations[o], NULL, &last_error));
    cr_assert_eq(count_entries("."), 3);
}

Test(static_refusals, parameters_that_it_cannot_take_are_explained)
{
    mmb_params params = static_params(MMB_KEYS_TEXT, 33);
    ASSERT_STATUS(try_build("set", params, 0, "key"), MMB_ERR_ARGUMENT);
    assert_message_has("at least 2^-32");
    params = static_params(MMB_KEYS_DOMAIN, 10);
    ASSERT_STATUS(try_build("set", params, 0, "key"), MMB_ERR_ARGUMENT);
    assert_message_has("only an exact set takes the key rule domain");
    params = static_params(MMB_KEYS_TEXT, 10);
    params.capacity = 1;
    ASSERT_STATUS(try_build("set", params, 0, "key"), MMB_ERR_ARGUMENT);
    assert_message_has("has no capacity");
}

static mmb_status build_count(size_t count, unsigned width, double max_change, uint32_t flags)
{
    mmb_build_options options = MMB_BUILD_OPTIONS_INIT;
    options.max_change = max_change;
    options.flags = flags;
    int64_t *values = random_ints(1, count + 1);
    mmb_builder *builder = start_build("set", static_params(MMB_KEYS_INT, width), &options);
    ASSERT_OK(mmb_build_add_ints(builder, values, count, &last_error));
    free(values);
    return mmb_build_finish(builder, &last_error);
}

/* At two bits, a quarter of all keys leave every slot zero, and such a filter is still not empty.
 */
Test(static_refusals, an_empty_filter_replaces_only_another_unless_forced)
{
    const mmb_params params = static_params(MMB_KEYS_INT, 2);
    ASSERT_OK(try_build("set", params, 0, NULL));
    ASSERT_OK(try_build("set", params, 0, NULL));
    for (int value = 0; value < 20; value++) {
        char key[16];
        snprintf(key, sizeof key, "%d", value);
        ASSERT_OK(try_build("set", params, 0, key));
        ASSERT_STATUS(try_build("set", params, 0, NULL), MMB_ERR_EXISTS);
        cr_assert(file_has("set", key));
    }
    ASSERT_OK(try_build("set", params, MMB_BUILD_FORCE, NULL));
    assert_holds("set", NULL, 0);
}

Test(static_refusals, max_change_goes_by_the_keys_and_not_by_the_bits)
{
    ASSERT_OK(build_count(5000, 32, 10, 0));
    ASSERT_OK(build_count(5000, 2, 1, 0));
    copy_file("set", "copy", true);
    ASSERT_STATUS(build_count(499, 32, 10, 0), MMB_ERR_EXISTS);
    assert_message_has("5000 keys");
    cr_assert(same_bytes("set", "copy") && count_entries(".") == 2);
    ASSERT_OK(build_count(500, 2, 10, 0));
    ASSERT_OK(build_count(5000, 2, 10, 0));
    ASSERT_OK(build_count(1, 2, 10, MMB_BUILD_FORCE));
}
