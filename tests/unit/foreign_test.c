/* Roaring through the public API. The command's tests hold it to other programs' files. */
#include "support.h"

#include <errno.h>
#include <mmbits/foreign.h>
#include <stdio.h>
#include <stdlib.h>

SCRATCH_SUITE(foreign);

static const mmb_build_options forced = {.struct_size = sizeof forced, .flags = MMB_BUILD_FORCE};

static int64_t read_file(void *file, void *bytes, size_t size)
{
    return (int64_t)fread(bytes, 1, size, file);
}

static void import_file(const char *path, const char *roaring_path)
{
    FILE *file = fopen(roaring_path, "rbe");
    cr_assert_not_null(file);
    const mmb_stream stream = {roaring_path, read_file, file};
    ASSERT_OK(mmb_import_roaring(path, &stream, MMB_KEYS_DEFAULT, &forced, &last_error));
    fclose(file);
}

/* The counts straddle the change from arrays to bitsets, and the densest rounds make runs. */
Test(foreign, random_bitmaps_survive_a_round_trip_from_any_base)
{
    static const size_t counts[] = {1, 300, 4096, 4200, 60000, 700000};
    uint64_t state = 1;
    for (size_t round = 0; round < 2 * COUNT_OF(counts); round++) {
        const size_t count = counts[round / 2];
        const uint64_t width = round % 2 ? 65536 : 1500000;
        const int64_t low = (int64_t)(next_random(&state) % 8 * 65536);
        const int64_t base = low - (int64_t)(next_random(&state) % 1000000);
        int64_t *values = random_ints(round, count);
        for (size_t i = 0; i < count; i++)
            values[i] = low + (int64_t)((uint64_t)values[i] % width);

        build_ints("shifted", bitmap_params(base, (uint64_t)(low - base) + width), values, count);
        build_ints("built", bitmap_params(0, (uint64_t)1 << 32), values, count);
        ASSERT_OK(mmb_export_roaring("roaring", "shifted", NULL, &last_error));
        import_file("imported", "roaring");
        cr_assert(same_bytes("imported", "built"), "round %zu", round);
        free(values);
    }
}

/* As a pipe may, so that telling the width has to gather its bytes. */
static int64_t read_few_bytes(void *file, void *bytes, size_t size)
{
    return read_file(file, bytes, size < 5 ? size : 5);
}

/* The values, under the rule that is the width's default, come back as the very file they built. */
static void assert_round_trip(const int64_t *values, size_t count, bool is_wide)
{
    mmb_params params = MMB_PARAMS_INIT;
    params.kind = MMB_EXACT;
    params.keys = is_wide ? MMB_KEYS_UINT : MMB_KEYS_INT;
    remove("built");
    build_ints("built", params, values, count);
    ASSERT_OK((is_wide ? mmb_export_roaring64 : mmb_export_roaring)("roaring", "built", &forced,
                                                                    &last_error));
    FILE *file = fopen("roaring", "rbe");
    cr_assert_not_null(file);
    const mmb_stream stream = {"roaring", read_few_bytes, file};
    ASSERT_OK(
        mmb_import_roaring_exact("imported", &stream, MMB_KEYS_DEFAULT, &forced, &last_error));
    fclose(file);
    cr_assert(same_bytes("imported", "built"), "%zu values", count);
}

/* Each cluster lies across an edge of containers, and most across one of buckets too. */
Test(foreign, random_exact_sets_survive_a_round_trip_at_either_width)
{
    static const uint64_t middles[] = {0, 1ULL << 16, 1ULL << 32, 5ULL << 32, 1ULL << 63};
    static const size_t counts[] = {0, 1, 500, 40000, 44000, 500000};
    for (size_t round = 0; round < 4 * COUNT_OF(counts); round++) {
        const size_t count = counts[round / 4];
        const bool is_wide = round % 2;
        const uint64_t width = round / 2 % 2 ? 20000 : 131072;
        int64_t *values = random_ints(round, count + 1);
        for (size_t i = 0; i < count; i++) {
            const uint64_t value =
                middles[i % COUNT_OF(middles)] - width / 2 + (uint64_t)values[i] % width;
            values[i] = (int64_t)(is_wide ? value : value & UINT32_MAX);
        }
        assert_round_trip(values, count, is_wide);
        free(values);
    }
}

Test(foreign, a_count_of_buckets_that_spells_a_cookie_is_still_64_bits)
{
    static const size_t counts[] = {12346, 12347, 12347 + (2 << 16), 12347 + (3 << 16)};
    for (size_t round = 0; round < COUNT_OF(counts); round++) {
        int64_t *values = random_ints(round, counts[round]);
        for (size_t i = 0; i < counts[round]; i++)
            values[i] = (int64_t)(i << 32 | (uint32_t)values[i]);
        assert_round_trip(values, counts[round], true);
        free(values);
    }
}

/* The flags of 64 containers end at byte 12, and the first 32 of them are clear. */
Test(foreign, a_first_key_that_spells_a_cookie_is_still_32_bits)
{
    int64_t values[64 + 10];
    for (int64_t i = 0; i < (int64_t)COUNT_OF(values); i++)
        values[i] = i < 64 ? (12347 + i) << 16 : values[i - 1] + 1;
    assert_round_trip(values, COUNT_OF(values), false);
    import_file("bitmap", "roaring");
    cr_assert(file_has("bitmap", "809172992"));
}

static int64_t fail_to_read(void *context, void *bytes, size_t size)
{
    (void)context, (void)bytes, (void)size;
    errno = ECONNRESET;
    return -1;
}

Test(foreign, a_stream_that_fails_gives_its_error_and_no_file)
{
    const mmb_stream stream = {"download", fail_to_read, NULL};
    ASSERT_STATUS(mmb_import_roaring("set", &stream, MMB_KEYS_INT, NULL, &last_error),
                  MMB_ERR_SYSTEM);
    assert_message_has("download");
    cr_assert_eq(last_error.system_error, ECONNRESET);
    cr_assert_eq(count_entries("."), 0);
}
