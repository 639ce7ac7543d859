/* From a bitmap to a Roaring file. The file begins with every container's size, so the bitmap is
 * read twice: to measure, then to write. */
#include "kinds/dense/dense.h"
#include "kinds/dense/positions.h"
#include "kinds/foreign/roaring_reader.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

enum {
    WORDS = MMB_CONTAINER_VALUES / 64,
    CHUNK_WORDS = MMB_CHUNK_SIZE / sizeof(uint64_t),
    /* Holds the longest header, and any container beside what is waiting. */
    BUFFER_SIZE = MMB_MIB,
};

struct container {
    uint16_t key;
    uint16_t runs; /* Zero unless it is stored as runs. */
    uint32_t cardinality;
};

struct exporter {
    mmb_draft draft;
    mmb_locked_file bitmap;
    uint64_t chunk; /* The last one to be checked, whose bytes are these, or NULL if it is empty. */
    const uint8_t *chunk_bytes;

    struct container containers[MMB_MOST_CONTAINERS];
    uint32_t count;
    bool has_runs;
    uint64_t words[WORDS + 1]; /* Of the container in hand. */

    uint8_t buffer[BUFFER_SIZE];
    size_t buffered;
    uint64_t written;
};

/* The WORDS + 1 words of the payload from `first`, which may lie partly or wholly outside it. */
static mmb_status gather(struct exporter *exporter, int64_t first, bool *any, mmb_error *err)
{
    const int64_t end = (int64_t)(exporter->bitmap.file.header.payload_size / sizeof(uint64_t));
    *any = false;
    for (int64_t at = first < 0 ? 0 : first; at <= first + WORDS && at < end;) {
        const uint64_t chunk = (uint64_t)at / CHUNK_WORDS;
        const uint64_t within = (uint64_t)at % CHUNK_WORDS;
        const size_t count =
            mmb_min(mmb_min((uint64_t)(first + WORDS + 1 - at), (uint64_t)(end - at)),
                    CHUNK_WORDS - within);
        if (chunk != exporter->chunk)
            MMB_TRY(mmb_locked_chunk(&exporter->bitmap, chunk, &exporter->chunk_bytes, err));
        exporter->chunk = chunk;
        if (exporter->chunk_bytes) {
            if (!*any)
                memset(exporter->words, 0, sizeof exporter->words);
            *any = true;
            memcpy(exporter->words + (at - first),
                   exporter->chunk_bytes + within * sizeof(uint64_t), count * sizeof(uint64_t));
        }
        at += (int64_t)count;
    }
    return MMB_OK;
}

/* Unless *any, the container is empty and the words mean nothing. A span may start at any value, so
 * a container may start at any bit. */
static mmb_status load(struct exporter *exporter, uint32_t key, bool *any, mmb_error *err)
{
    int64_t position;
    *any = false;
    if (__builtin_sub_overflow((int64_t)key << 16, mmb_value_at(&exporter->bitmap.file.header, 0),
                               &position))
        return MMB_OK;
    const unsigned shift = (uint64_t)position % 64;
    MMB_TRY(gather(exporter, (position - shift) / 64, any, err));
    for (size_t i = 0; *any && shift > 0 && i < WORDS; i++)
        exporter->words[i] = exporter->words[i] >> shift | exporter->words[i + 1] << (64 - shift);
    return MMB_OK;
}

/* Stores a bit for each value whose membership differs from that of the value before. */
static void find_edges(const uint64_t *words, uint64_t *edges)
{
    edges[0] = words[0] ^ words[0] << 1;
    for (size_t i = 1; i < WORDS; i++)
        edges[i] = words[i] ^ (words[i] << 1 | words[i - 1] >> 63);
}

static uint32_t count_bits(const uint64_t *words)
{
    return (uint32_t)mmb_best_kernels()->count_cells((const uint8_t *)words, MMB_BITSET_SIZE, 1);
}

static size_t body_size(struct container container)
{
    if (container.runs)
        return sizeof(uint16_t) * (1 + 2U * container.runs);
    return mmb_min(sizeof(uint16_t) * container.cardinality, MMB_BITSET_SIZE);
}

static mmb_status measure(struct exporter *exporter, mmb_error *err)
{
    uint64_t found = 0;
    for (uint32_t key = 0; key < MMB_MOST_CONTAINERS; key++) {
        bool any;
        MMB_TRY(load(exporter, key, &any, err));
        const struct container plain = {(uint16_t)key, 0, any ? count_bits(exporter->words) : 0};
        if (plain.cardinality == 0)
            continue;

        uint64_t edges[WORDS];
        find_edges(exporter->words, edges);
        struct container runs = plain;
        runs.runs = (uint16_t)((count_bits(edges) + 1) / 2);
        const bool runs_win = body_size(runs) < body_size(plain);
        exporter->containers[exporter->count++] = runs_win ? runs : plain;
        exporter->has_runs |= runs_win;
        found += plain.cardinality;
    }

    const uint64_t members = exporter->bitmap.cells_set;
    if (members != found)
        return MMB_FAIL(err, MMB_ERR_RANGE,
                        "%s: Roaring holds the values from 0 to 4294967295, and %" PRIu64
                        " of the members are outside them",
                        exporter->bitmap.file.path, members - found);
    return MMB_OK;
}

static void put(struct exporter *exporter, const void *bytes, size_t size)
{
    memcpy(exporter->buffer + exporter->buffered, bytes, size);
    exporter->buffered += size;
}

static void put16(struct exporter *exporter, uint64_t value)
{
    put(exporter, &(uint16_t){(uint16_t)value}, sizeof(uint16_t));
}

static void put32(struct exporter *exporter, uint64_t value)
{
    put(exporter, &(uint32_t){(uint32_t)value}, sizeof(uint32_t));
}

static void put_front(struct exporter *exporter)
{
    const struct container *containers = exporter->containers;
    const uint32_t count = exporter->count;
    if (exporter->has_runs) {
        put16(exporter, MMB_COOKIE_RUNS);
        put16(exporter, count - 1);
        for (uint32_t i = 0; i < count; i++)
            exporter->buffer[exporter->buffered + i / 8] |=
                (uint8_t)((containers[i].runs > 0) << i % 8);
        exporter->buffered += mmb_divide_up(count, 8);
    } else {
        put32(exporter, MMB_COOKIE_PLAIN);
        put32(exporter, count);
    }

    for (uint32_t i = 0; i < count; i++) {
        put16(exporter, containers[i].key);
        put16(exporter, containers[i].cardinality - 1);
    }
    uint64_t offset = exporter->buffered + count * sizeof(uint32_t);
    for (uint32_t i = 0; i < count && mmb_roaring_has_offsets(exporter->has_runs, count); i++) {
        put32(exporter, offset);
        offset += body_size(containers[i]);
    }
}

/* Edges take turns to start a run and to end one. */
static void put_runs(struct exporter *exporter, struct container container)
{
    uint64_t edges[WORDS];
    find_edges(exporter->words, edges);
    put16(exporter, container.runs);
    uint64_t start = 0;
    bool inside = false;
    for (size_t i = 0; i < WORDS; i++) {
        for (uint64_t left = edges[i]; left; left &= left - 1, inside = !inside) {
            const uint64_t value = 64 * i + (uint64_t)__builtin_ctzll(left);
            put16(exporter, inside ? value - start - 1 : value);
            start = value;
        }
    }
    if (inside)
        put16(exporter, MMB_CONTAINER_VALUES - start - 1);
}

static void put_body(struct exporter *exporter, struct container container)
{
    if (container.runs)
        put_runs(exporter, container);
    else if (container.cardinality > MMB_LONGEST_ARRAY)
        put(exporter, exporter->words, MMB_BITSET_SIZE);
    else
        for (size_t i = 0; i < WORDS; i++)
            for (uint64_t left = exporter->words[i]; left; left &= left - 1)
                put16(exporter, 64 * i + (uint64_t)__builtin_ctzll(left));
}

static mmb_status flush(struct exporter *exporter, mmb_error *err)
{
    const int error =
        mmb_write_at(exporter->draft.fd, exporter->buffer, exporter->buffered, exporter->written);
    exporter->written += exporter->buffered;
    exporter->buffered = 0;
    return error ? MMB_FAIL_SYSTEM(err, error, "%s: cannot write", exporter->draft.path) : MMB_OK;
}

/* The file that would be replaced. */
struct old_file {
    const mmb_draft *draft;
    uint64_t offset;
    mmb_roaring_reader reader;
    uint8_t bits[MMB_BITSET_SIZE];
};

static int64_t read_old_bytes(void *context, void *bytes, size_t size)
{
    struct old_file *old = context;
    size = mmb_min(size, (uint64_t)old->draft->old_status.st_size - old->offset);
    errno = mmb_read_at(old->draft->old_fd, bytes, size, old->offset);
    old->offset += size;
    return errno ? -1 : (int64_t)size;
}

/* A cookie proves little, since text can start with one, so all of the file is read. */
static mmb_status read_old_file(struct old_file *old, mmb_error *err)
{
    old->reader.stream = (mmb_stream){old->draft->path, read_old_bytes, old};
    MMB_TRY(mmb_roaring_read_front(&old->reader, err));
    while (old->reader.next < old->reader.count)
        MMB_TRY(mmb_roaring_read_container(&old->reader, old->bits, err));
    return mmb_roaring_read_end(&old->reader, err);
}

static mmb_status check_target(const mmb_draft *draft, mmb_error *err)
{
    if (draft->old_fd < 0 || draft->old_status.st_size == 0)
        return MMB_OK;
    struct old_file *old = calloc(1, sizeof *old);
    if (!old)
        return MMB_FAIL_MEMORY(err);
    old->draft = draft;
    mmb_error why;
    const mmb_status status = read_old_file(old, &why);
    free(old);

    if (status == MMB_ERR_SYSTEM)
        return mmb_pass_error(err, &why);
    if (status != MMB_OK)
        return MMB_FAIL(err, MMB_ERR_EXISTS, "%s: not a valid Roaring bitmap; it was not replaced",
                        draft->path);
    return MMB_OK;
}

static mmb_status convert(struct exporter *exporter, const mmb_build_options *options,
                          mmb_error *err)
{
    const mmb_file *file = &exporter->bitmap.file;
    if (mmb_kind_of(&file->header) != &mmb_bitmap_kind)
        return MMB_FAIL(err, MMB_ERR_ARGUMENT, "%s: is a %s; only a bitmap converts to Roaring",
                        file->path, file->header.schema->traits.noun);
    MMB_TRY(mmb_draft_limit_to_set(&exporter->draft, &exporter->bitmap, err));
    exporter->chunk = UINT64_MAX;
    MMB_TRY(measure(exporter, err));
    if (!(options->flags & MMB_BUILD_FORCE))
        MMB_TRY(check_target(&exporter->draft, err));

    put_front(exporter);
    for (uint32_t i = 0; i < exporter->count; i++) {
        bool any;
        MMB_TRY(load(exporter, exporter->containers[i].key, &any, err));
        if (exporter->buffered > BUFFER_SIZE - MMB_BITSET_SIZE)
            MMB_TRY(flush(exporter, err));
        put_body(exporter, exporter->containers[i]);
    }
    return flush(exporter, err);
}

mmb_status mmb_export_roaring(const char *path, const char *bitmap_path,
                              const mmb_build_options *given, mmb_error *err)
{
    mmb_build_options options;
    MMB_TRY(mmb_resolve_build_options(given, &options, err));
    struct exporter *exporter = calloc(1, sizeof *exporter);
    if (!exporter)
        return MMB_FAIL_MEMORY(err);

    mmb_status status = mmb_draft_begin(&exporter->draft, path, &options.wait, err);
    if (status == MMB_OK) {
        status = mmb_locked_open(&exporter->bitmap, bitmap_path, options.wait, err);
        if (status == MMB_OK)
            status = mmb_locked_release(&exporter->bitmap, convert(exporter, &options, err), err);
        mmb_locked_close(&exporter->bitmap);
    }
    if (status == MMB_OK)
        status = mmb_draft_publish(&exporter->draft, err);
    mmb_draft_end(&exporter->draft);
    free(exporter);
    return status;
}
