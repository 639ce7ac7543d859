/* Imports any bytes as Roaring, into a bitmap and into an exact set. What is accepted must export,
 * and import again to the same members; what is refused must leave no file. */
#include "fuzz.h"

#include <mmbits/foreign.h>
#include <string.h>
#include <unistd.h>

/* In memory, since every file that is published is synced. */
#define FOLDER_TEMPLATE "/dev/shm/mmbits-fuzz-XXXXXX"
static char folder[sizeof FOLDER_TEMPLATE];

struct path {
    char text[sizeof folder + 16];
};

static struct path path_of(const char *name)
{
    struct path path;
    snprintf(path.text, sizeof path.text, "%s/%s", folder, name);
    return path;
}

struct pieces {
    struct choices rest;
    size_t most; /* That one read gives. */
};

static int64_t read_piece(void *context, void *bytes, size_t size)
{
    struct pieces *pieces = context;
    size = size < pieces->most ? size : pieces->most;
    size = size < pieces->rest.size ? size : pieces->rest.size;
    memcpy(bytes, pieces->rest.data, size);
    pieces->rest.data += size;
    pieces->rest.size -= size;
    return (int64_t)size;
}

static mmb_status import(const char *path, mmb_kind kind, struct choices bytes, size_t most,
                         mmb_error *err)
{
    struct pieces pieces = {bytes, most};
    const mmb_stream stream = {"input", read_piece, &pieces};
    const mmb_status status =
        kind == MMB_BITMAP ? mmb_import_roaring(path, &stream, MMB_KEYS_UINT, NULL, err)
                           : mmb_import_roaring_exact(path, &stream, MMB_KEYS_UINT, NULL, err);
    if (status != MMB_OK) {
        REQUIRE(status == MMB_ERR_DAMAGED || status == MMB_ERR_FOREIGN);
        check_error(status, err);
    }
    return status;
}

static void require_same_members(const char *first, const char *second)
{
    const char *const paths[] = {first, second};
    uint64_t counts[3];
    REQUIRE(mmb_merge_counts(paths, 2, MMB_XOR, NULL, counts, NULL) == MMB_OK);
    REQUIRE(counts[0] == counts[1] && counts[2] == 0);
}

/* An export picks the smallest containers. But their flags can cost more than runs save, and a
 * short file or bucket can spare its offsets by claiming runs that it does not have. */
static void round_trip(const char *set, mmb_kind kind, bool is_wide, size_t size)
{
    const struct path exported = path_of("exported");
    const struct path again = path_of("again");
    const size_t limit = is_wide ? 2 * size + 20 : size + size / 64 + 20;
    mmb_error err;
    uint8_t *bytes = malloc(limit);

    REQUIRE(bytes && (is_wide ? mmb_export_roaring64 : mmb_export_roaring)(exported.text, set, NULL,
                                                                           NULL) == MMB_OK);
    FILE *file = fopen(exported.text, "rbe");
    REQUIRE(file);
    const struct choices written = {bytes, fread(bytes, 1, limit, file)};
    REQUIRE(written.size < limit && fclose(file) == 0);
    REQUIRE(import(again.text, kind, written, SIZE_MAX, &err) == MMB_OK);
    require_same_members(set, again.text);
    REQUIRE(unlink(exported.text) == 0 && unlink(again.text) == 0);
    free(bytes);
}

/* A bitset is longer than the fuzzer's inputs, so the first byte can ask for padding. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct choices choices = {data, size};
    const uint8_t form = choose_byte(&choices);
    const size_t padding = form & 0x80 ? 8192 : 0;
    uint8_t *bytes = malloc(choices.size + padding + 1);
    REQUIRE(bytes);
    memcpy(bytes, choices.data, choices.size);
    memset(bytes + choices.size, 0x77, padding);
    size = choices.size + padding;

    memcpy(folder, FOLDER_TEMPLATE, sizeof folder);
    REQUIRE(mkdtemp(folder));
    const struct path bitmap = path_of("bitmap");
    const struct path exact = path_of("exact");
    const struct choices input = {bytes, size};
    mmb_error err;
    const bool is_valid = import(exact.text, MMB_EXACT, input, 1U + form, &err) == MMB_OK;
    const mmb_status status = import(bitmap.text, MMB_BITMAP, input, 1U + form, &err);
    if (status == MMB_OK) {
        REQUIRE(is_valid);
        require_same_members(exact.text, bitmap.text);
        round_trip(bitmap.text, MMB_BITMAP, false, size);
        REQUIRE(unlink(bitmap.text) == 0);
    }
    if (is_valid) {
        /* A bitmap refuses only what has 64 bits. */
        REQUIRE(status != MMB_ERR_DAMAGED);
        round_trip(exact.text, MMB_EXACT, status == MMB_ERR_FOREIGN, size);
        REQUIRE(unlink(exact.text) == 0);
    }
    REQUIRE(rmdir(folder) == 0);
    free(bytes);
    return 0;
}
