/* The calls that fill in a caller's struct, given each size that it might claim. */
#include "ring_support.h"

#include <stdio.h>
#include <string.h>

SCRATCH_SUITE(struct_size);

static mmb_set *set;
static mmb_set *growing;
static mmb_ring *ring;
static mmb_foreign *foreign;

static mmb_status get_params(void *out)
{
    return mmb_get_params(set, out);
}

static mmb_status get_info(void *out)
{
    return mmb_get_info(set, out, &last_error);
}

static mmb_status plan(void *out)
{
    return mmb_plan(&(mmb_params){.struct_size = sizeof(mmb_params), .capacity = 9}, out,
                    &last_error);
}

static mmb_status explain(void *out)
{
    return mmb_explain(set, text_key("1"), out, &last_error);
}

/* The filter has one stage. */
static mmb_status get_stages(void *out)
{
    return mmb_get_stages(growing, out, &(size_t){0}, &last_error);
}

static mmb_status get_foreign_info(void *out)
{
    return mmb_foreign_get_info(foreign, out);
}

static mmb_status get_ring_info(void *out)
{
    return mmb_ring_get_info(ring, out);
}

static mmb_status get_ring_params(void *out)
{
    return mmb_ring_get_params(ring, out);
}

static void open_guava_filter(void)
{
    /* Strategy 1, three hashes, and one word. */
    const uint8_t bytes[14] = {1, 3, 0, 0, 0, 1, 0xff};
    FILE *file = fopen("guava", "wb");
    cr_assert(file && fwrite(bytes, sizeof bytes, 1, file) == 1 && fclose(file) == 0);
    ASSERT_OK(mmb_foreign_open("guava", NULL, &foreign, &last_error));
}

static void check_sizes(mmb_status (*fill)(void *out), uint32_t released_size)
{
    const uint32_t sizes[] = {0, 4, sizeof(void *), released_size - 1, released_size, 4000};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        _Alignas(uint64_t) uint8_t out[4096];
        memset(out, 0x55, sizeof out);
        memcpy(out, &sizes[i], sizeof sizes[i]);
        const bool enough = sizes[i] >= released_size;
        ASSERT_STATUS(fill(out), enough ? MMB_OK : MMB_ERR_ARGUMENT);

        cr_expect_eq(memcmp(out, &sizes[i], sizeof sizes[i]), 0);
        for (size_t at = enough ? sizes[i] : sizeof sizes[i]; at < sizeof out; at++)
            cr_assert_eq(out[at], 0x55, "byte %zu of %u was written", at, sizes[i]);
        cr_expect_eq(out[3999], sizes[i] == 4000 ? 0 : 0x55);
    }
}

Test(struct_size, a_struct_is_filled_only_if_some_release_had_one_as_small)
{
    BUILD_TEXTS("set", bitmap_params(-4, 10), "1");
    set = open_set("set");
    BUILD_TEXTS("growing", sample_params(MMB_GROWING), "1");
    growing = open_set("growing");
    create_equal_ring(RING, ring_params(MMB_BALANCED), 2);
    ring = open_ring(0);
    open_guava_filter();

    check_sizes(get_params, 56);
    check_sizes(get_info, 224);
    assert_message_has("mmb_info: struct_size");
    check_sizes(plan, 224);
    check_sizes(explain, 3104);
    check_sizes(get_stages, sizeof(mmb_stage));
    check_sizes(get_foreign_info, 80);
    check_sizes(get_ring_info, 40);
    check_sizes(get_ring_params, 20);

    mmb_foreign_close(foreign);
    mmb_ring_close(ring);
    close_set(growing);
    close_set(set);
}

Test(struct_size, an_overwritten_foreign_filter_is_not_described)
{
    open_guava_filter();
    write_text_file("guava", "Something else.");
    mmb_foreign_info info = MMB_FOREIGN_INFO_INIT;
    ASSERT_STATUS(get_foreign_info(&info), MMB_ERR_REPLACED);
    mmb_foreign_close(foreign);
}
