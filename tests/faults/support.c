#include "support.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    BYTES_PER_CHUNK = 62500, /* Not quite all, so that the last chunk is short. */
    PAGE = 4096,
    BATCH = 1024,
    FILLER_PER_CHUNK = 16,
};

/* Such that a stage gets as many chunks as a small set of another kind. */
#define STAGE_KEYS_PER_BYTE 1.029

char situation[256];
mmb_error err;
unsigned small_chunks = 4;

void fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s: ", situation);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    _exit(1);
}

bool succeeded(mmb_status status)
{
    if (status == MMB_OK)
        return true;
    REQUIRE(status == MMB_ERR_SYSTEM || status == MMB_ERR_MEMORY, "status %d: %s", status,
            err.message);
    REQUIRE(err.status == status && err.message[0], "status %d came with no message", status);
    /* So that this message cannot pass for the next one. */
    err.status = MMB_OK;
    return false;
}

static uint64_t random_state;

void seed_random(uint64_t seed)
{
    random_state = seed;
}

unsigned random_below(size_t limit)
{
    random_state = random_state * 6364136223846793005u + 1442695040888963407u;
    return (unsigned)((random_state >> 32) * limit >> 32);
}

mmb_kind kind_named(const char *name)
{
    for (mmb_kind kind = MMB_BLOOM; mmb_kind_name(kind); kind++)
        if (strcmp(mmb_kind_name(kind), name) == 0)
            return kind;
    fail("no kind is named %s", name);
}

bool is_dense(mmb_kind kind)
{
    return kind == MMB_BITMAP || kind == MMB_TALLY;
}

bool has_stages(mmb_kind kind)
{
    return mmb_kind_has(kind, MMB_TRAIT_GROWS);
}

bool can_remove(mmb_kind kind)
{
    return mmb_kind_has(kind, MMB_TRAIT_REMOVES);
}

mmb_params params_of_size(mmb_kind kind, uint64_t bytes)
{
    mmb_params params = MMB_PARAMS_INIT;
    params.kind = kind;
    params.keys = MMB_KEYS_INT;
    if (is_dense(kind))
        params.span = bytes * (kind == MMB_BITMAP ? 8 : 4);
    else if (mmb_kind_has(kind, MMB_TRAIT_HAS_CAPACITY))
        params.capacity = bytes / (kind == MMB_BLOOM ? 2 : 8);

    /* So high a rate keeps the later stages small too. */
    if (has_stages(kind)) {
        params.fpr = 0.3;
        params.capacity = (uint64_t)((double)bytes * STAGE_KEYS_PER_BYTE);
    }
    if (kind == MMB_WINDOW)
        params.window_milliseconds = WINDOW_MILLISECONDS;
    return params;
}

mmb_status open_with(const char *path, uint32_t flags, mmb_set **set)
{
    /* No other process is about, so a wait could only be for a lock that was leaked. */
    mmb_open_options options = MMB_OPEN_OPTIONS_INIT;
    options.flags = flags;
    options.wait.milliseconds = MMB_WAIT_NEVER;
    return mmb_open(path, &options, set, &err);
}

mmb_state verified_state(const char *path)
{
    mmb_set *set;
    mmb_state state;
    MUST(open_with(path, 0, &set));
    MUST(mmb_verify(set, NULL, NULL, &state, &err));
    MUST(mmb_close(set, &err));
    return state;
}

void repair(const char *path)
{
    mmb_set *set;
    MUST(open_with(path, MMB_OPEN_WRITE, &set));
    MUST(mmb_close(set, &err));
    REQUIRE(verified_state(path) == MMB_SEALED, "a repair left %s unsealed", path);
}

bool is_large(void)
{
    return small_chunks > KEYS;
}

mmb_params small_params(mmb_kind kind)
{
    return params_of_size(kind, (uint64_t)small_chunks * BYTES_PER_CHUNK);
}

int64_t value_of(mmb_kind kind, unsigned key)
{
    return is_dense(kind) ? (int64_t)(small_params(kind).span / KEYS * key) : key;
}

size_t values_of(mmb_kind kind, key_mask keys, int64_t values[KEYS])
{
    size_t count = 0;
    for (unsigned key = 0; key < KEYS; key++)
        if (keys & KEY_BIT(key))
            values[count++] = value_of(kind, key);
    return count;
}

static mmb_status add_repeatedly(mmb_builder *builder, int64_t value, size_t repeats)
{
    int64_t batch[BATCH];
    for (size_t i = 0; i < BATCH; i++)
        batch[i] = value;
    mmb_status status = MMB_OK;
    for (size_t done = 0; done < repeats && status == MMB_OK; done += BATCH)
        status = mmb_build_add_ints(builder, batch, repeats - done < BATCH ? repeats - done : BATCH,
                                    &err);
    return status;
}

mmb_status build_keys(const char *path, const mmb_params *params, key_mask keys, size_t repeats)
{
    mmb_build_options options = MMB_BUILD_OPTIONS_INIT;
    options.memory = repeats > 1 ? MMB_MIN_MEMORY : 0;
    options.threads = 2;
    options.wait.milliseconds = MMB_WAIT_NEVER;
    mmb_builder *builder;
    const mmb_status started = mmb_build_start(path, params, &options, &builder, &err);
    if (started != MMB_OK)
        return started;

    int64_t values[KEYS];
    const size_t count = values_of(params->kind, keys, values);
    bool complete = true;
    for (size_t i = 0; i < count && complete; i++)
        complete = succeeded(add_repeatedly(builder, values[i], repeats));
    const mmb_status status = mmb_build_finish(builder, &err);
    REQUIRE(complete || status != MMB_OK, "a build finished though an add had failed");
    return status;
}

mmb_status add_keys(mmb_set *set, mmb_kind kind, key_mask keys)
{
    int64_t values[KEYS];
    return mmb_add_ints(set, values, values_of(kind, keys, values), &err);
}

mmb_status remove_keys(mmb_set *set, mmb_kind kind, key_mask keys)
{
    int64_t values[KEYS];
    return mmb_remove_ints(set, values, values_of(kind, keys, values), NULL, &err);
}

void add_filler(mmb_set *set)
{
    const size_t count = (size_t)small_chunks * FILLER_PER_CHUNK;
    int64_t *values = calloc(count, sizeof *values);
    REQUIRE(values, "out of memory");
    for (size_t i = 0; i < count; i++)
        values[i] = KEYS + (int64_t)i;
    MUST(mmb_add_ints(set, values, count, &err));
    free(values);
}

key_mask keys_answered(const mmb_answer answers[KEYS])
{
    key_mask keys = 0;
    for (unsigned key = 0; key < KEYS; key++)
        keys |= answers[key] == MMB_YES ? KEY_BIT(key) : 0;
    return keys;
}

mmb_status find_keys(mmb_set *set, mmb_kind kind, key_mask *keys)
{
    int64_t values[KEYS];
    mmb_answer answers[KEYS];
    const size_t count = values_of(kind, UINT64_MAX, values);
    const mmb_status status = mmb_has_ints(set, values, count, answers, &err);
    *keys = status == MMB_OK ? keys_answered(answers) : 0;
    return status;
}

key_mask keys_in(const char *path, mmb_kind kind)
{
    mmb_set *set;
    key_mask keys;
    uint64_t count;
    MUST(open_with(path, 0, &set));
    MUST(find_keys(set, kind, &keys));
    MUST(mmb_count(set, &count, &err));
    MUST(mmb_close(set, &err));
    REQUIRE(!mmb_kind_has(kind, MMB_TRAIT_EXACT) || count == (uint64_t)__builtin_popcountll(keys),
            "the count is %" PRIu64 ", but the keys are %016" PRIx64, count, keys);
    return keys;
}

struct image image_new(size_t size)
{
    const struct image image = {calloc(size + 1, 1), size};
    REQUIRE(image.bytes, "out of memory");
    return image;
}

struct image image_of_fd(int fd)
{
    struct stat status;
    REQUIRE(fstat(fd, &status) == 0, "cannot measure a file");
    const struct image image = image_new((size_t)status.st_size);
    REQUIRE(pread(fd, image.bytes, image.size, 0) == status.st_size, "cannot read a file");
    return image;
}

struct image image_of_path(const char *path)
{
    const int fd = open(path, O_RDONLY);
    REQUIRE(fd >= 0, "cannot open %s", path);
    const struct image image = image_of_fd(fd);
    close(fd);
    return image;
}

bool same_image(struct image a, struct image b)
{
    return a.size == b.size && memcmp(a.bytes, b.bytes, a.size) == 0;
}

void copy_sector(struct image to, struct image from, size_t at)
{
    const size_t end = from.size < to.size ? from.size : to.size;
    if (at < end)
        memcpy(to.bytes + at, from.bytes + at, end - at < SECTOR ? end - at : SECTOR);
}

void image_save(struct image image, const char *path)
{
    unlink(path);
    image_restore(image, path);
}

void image_restore(struct image image, const char *path)
{
    static const uint8_t zeros[PAGE];
    const int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    REQUIRE(fd >= 0 && ftruncate(fd, (off_t)image.size) == 0, "cannot make %s", path);
    for (size_t at = 0; at < image.size; at += PAGE) {
        const size_t size = image.size - at < PAGE ? image.size - at : PAGE;
        if (memcmp(image.bytes + at, zeros, size) != 0)
            REQUIRE(pwrite(fd, image.bytes + at, size, (off_t)at) == (ssize_t)size,
                    "cannot write %s", path);
    }
    close(fd);
}

void abandon(mmb_set *writer, const char *path)
{
    const struct image image = image_of_path(path);
    MUST(mmb_close(writer, &err));
    image_restore(image, path);
    free(image.bytes);
}
