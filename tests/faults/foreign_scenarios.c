/* Conversions to and from Roaring, and a query of another tool's filter. */
#include "calls.h"
#include "scenarios.h"

#include <fcntl.h>
#include <mmbits/foreign.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FOREIGN_PATH "foreign"

static struct image old_roaring;
static struct image new_roaring;

static struct image take_foreign_file(void)
{
    const int fd = open(FOREIGN_PATH, O_RDONLY);
    const struct image image = image_of_fd(fd);
    close(fd);
    unlink(FOREIGN_PATH);
    return image;
}

/* Leaves the bitmap at PATH. */
static struct image roaring_of(key_mask keys)
{
    const mmb_params params = small_params(MMB_BITMAP);
    MUST(build_keys(PATH, &params, keys, 1));
    MUST(mmb_export_roaring(FOREIGN_PATH, PATH, NULL, &err));
    return take_foreign_file();
}

static void old_bitmap(struct trial *trial)
{
    free(old_roaring.bytes);
    free(new_roaring.bytes);
    new_roaring = roaring_of(NEW_KEYS);
    old_roaring = roaring_of(OLD_KEYS);
    trial->keys = trial->former = OLD_KEYS;
}

static void bitmap_and_other_roaring(struct trial *trial)
{
    old_bitmap(trial);
    image_save(new_roaring, FOREIGN_PATH);
}

static void bitmap_and_full_guava_filter(struct trial *trial)
{
    uint8_t bytes[] = {1, 3, 0, 0, 0, 1, 255, 255, 255, 255, 255, 255, 255, 255};
    old_bitmap(trial);
    image_save((struct image){bytes, sizeof bytes}, FOREIGN_PATH);
}

static int64_t read_image(void *context, void *bytes, size_t size)
{
    struct image *rest = context;
    size = size < rest->size ? size : rest->size;
    memcpy(bytes, rest->bytes, size);
    *rest = (struct image){rest->bytes + size, rest->size - size};
    return (int64_t)size;
}

static void import(struct trial *trial)
{
    struct image rest = new_roaring;
    const mmb_stream stream = {"image", read_image, &rest};
    trial->keys = NEW_KEYS;
    attempt(trial, mmb_import_roaring(PATH, &stream, MMB_KEYS_INT, NULL, &err));
}

static void export(struct trial *trial)
{
    const bool exported = attempt(trial, mmb_export_roaring(FOREIGN_PATH, PATH, NULL, &err));
    calls_set_hook(NULL);
    const struct image left = take_foreign_file();
    REQUIRE(same_image(left, old_roaring) || (!exported && same_image(left, new_roaring)),
            "the Roaring file is neither the export nor what it would replace");
    free(left.bytes);
}

static void query(struct trial *trial)
{
    mmb_foreign *filter;
    const bool opened = attempt(trial, mmb_foreign_open(FOREIGN_PATH, NULL, &filter, &err));
    REQUIRE(opened == (filter != NULL), "the handle does not agree with the status");
    mmb_answer answer;
    if (opened &&
        attempt(trial, mmb_foreign_has_many(filter, &(mmb_key){"a", 1}, 1, &answer, &err)))
        REQUIRE(answer == MMB_YES, "a query gave a wrong answer");
    mmb_foreign_close(filter);
    unlink(FOREIGN_PATH);
}

const struct scenario foreign_scenarios[] = {
    {"import", old_bitmap, import},
    {"export", bitmap_and_other_roaring, export},
    {"foreign-query", bitmap_and_full_guava_filter, query},
    {0},
};
