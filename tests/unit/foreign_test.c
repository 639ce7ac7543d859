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
