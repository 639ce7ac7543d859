/* Building a static filter. The keys' hashes are kept until all are in, and counted, which settles
 * the shards. Threads then solve a range of shards each, and add them to the payload in order. */
#include "core/digest.h"
#include "kinds/bloom/sizing.h"
#include "kinds/static/hashes.h"
#include "kinds/static/solver.h"
#include "kinds/static/static.h"

#include <stdlib.h>

enum {
    BLOCK = 256,
    /* A shard has at most this many hashes on average, and more than half as many. Larger ones
     * need more room and more attempts, and smaller ones a larger directory. */
    SHARD_SIZE = 4096,
};

/* Bytes that wait for those of earlier ranges. */
struct pending {
    uint8_t *bytes;
    size_t size;
    size_t capacity;
};

struct workspace {
    _Alignas(64) uint64_t hex_digits; /* Of the last key, or zero before the first. */
    bool lengths_differ;

    mmb_solver solver;
    struct pending entries; /* They count blocks from the start of the range. */
    struct pending blocks;
};

typedef struct static_builder {
    mmb_builder base;
    mmb_hash_store store;
    struct workspace each[MMB_MAX_THREADS];

    unsigned width;
    unsigned shard_bits;
    unsigned range_bits;
    mmb_spool directory;
    mmb_spool blocks;
} static_builder;

static mmb_status start(mmb_builder *builder, mmb_error *err)
{
    static_builder *build = (static_builder *)builder;
    build->directory.file.folder = build->blocks.file.folder =
        mmb_output_spool_folder(&builder->output, builder->temp_dir);
    return mmb_hash_store_init(&build->store, builder->workspaces.count,
                               builder->memory - 2 * MMB_SPOOL_MEMORY, builder->temp_dir, err);
}

static void free_workspaces(static_builder *build)
{
    for (struct workspace *own = build->each; own < build->each + MMB_MAX_THREADS; own++) {
        mmb_solver_free(&own->solver);
        free(own->entries.bytes);
        free(own->blocks.bytes);
        own->entries = own->blocks = (struct pending){0};
    }
}

static void discard_payload(static_builder *build)
{
    mmb_spool_free(&build->directory);
    mmb_spool_free(&build->blocks);
}

static void free_builder(mmb_builder *builder)
{
    static_builder *build = (static_builder *)builder;
    mmb_hash_store_free(&build->store);
    free_workspaces(build);
    discard_payload(build);
}

static void note_length(struct workspace *own, uint64_t hex_digits)
{
    own->lengths_differ |= own->hex_digits && own->hex_digits != hex_digits;
    own->hex_digits = hex_digits;
}

static mmb_status add(mmb_builder *builder, unsigned workspace, mmb_batch batch, size_t *at,
                      mmb_error *err)
{
    static_builder *build = (static_builder *)builder;
    const mmb_hasher hasher = mmb_hasher_of(&builder->params);
    const mmb_batch block = mmb_batch_slice(batch, *at, BLOCK);
    uint64_t hashes[BLOCK];
    const size_t count = mmb_hash_batch(&hasher, block, hashes);
    if (count == 0)
        return mmb_invalid_key(hasher.rule, batch, *at, err);

    for (size_t i = 0; hasher.rule == MMB_KEYS_HEX && block.keys && i < count; i++)
        note_length(&build->each[workspace], mmb_count_digits(block.keys[i]));
    *at += count;
    return mmb_keep_hashes(&build->store, workspace, hashes, count,
                           mmb_workspace_failure(&builder->workspaces, workspace));
}

static uint64_t common_length(const static_builder *build)
{
    struct workspace all = {0};
    for (const struct workspace *own = build->each; own < build->each + MMB_MAX_THREADS; own++) {
        if (own->hex_digits)
            note_length(&all, own->hex_digits);
        all.lengths_differ |= own->lengths_differ;
    }
    return all.lengths_differ ? 0 : all.hex_digits;
}

/* Room for `size` more bytes, or NULL. */
static uint8_t *extend(struct pending *pending, size_t size)
{
    if (pending->size + size > pending->capacity) {
        const size_t capacity = (pending->size + size) / 4 * 5 + 64;
        uint8_t *bytes = realloc(pending->bytes, capacity);
        if (!bytes)
            return NULL;
        pending->bytes = bytes;
        pending->capacity = capacity;
    }
    pending->size += size;
    return pending->bytes + pending->size - size;
}

static mmb_status solve_shard(struct workspace *own, const uint64_t *hashes, size_t count,
                              unsigned width, mmb_error *err)
{
    const mmb_solver *solver = &own->solver;
    MMB_TRY(mmb_eliminate(&own->solver, hashes, count, err));
    const uint64_t first_block = own->blocks.size / width;
    uint8_t *entry = extend(&own->entries, sizeof(uint64_t));
    uint8_t *blocks = extend(&own->blocks, solver->blocks * width);
    if (!entry || !blocks)
        return MMB_FAIL_MEMORY(err);
    mmb_store64(entry, first_block << MMB_ATTEMPT_BITS | solver->attempt);
    mmb_best_kernels()->substitute(solver->band, solver->blocks, width, blocks);
    return MMB_OK;
}

static mmb_status solve_range(void *context, size_t index, unsigned worker, mmb_error *err)
{
    static_builder *build = context;
    struct workspace *own = &build->each[worker];
    const uint64_t *hashes;
    size_t count;
    MMB_TRY(mmb_gather_hashes(&build->store, worker, (mmb_hash_range){index, build->range_bits},
                              &hashes, &count, err));

    /* The other half of the spare memory is for the blocks of the range, which take less. */
    own->solver.memory_limit = build->store.spare_memory / 2;
    own->entries.size = own->blocks.size = 0;
    const uint64_t shards = (uint64_t)1 << (build->shard_bits - build->range_bits);
    size_t end = 0;
    for (uint64_t shard = index * shards; shard < (index + 1) * shards; shard++) {
        const size_t first = end;
        while (end < count && mmb_high_bits(hashes[end], build->shard_bits) == shard)
            end++;
        MMB_TRY(solve_shard(own, hashes + first, end - first, build->width, err));
    }
    return MMB_OK;
}

static uint64_t blocks_so_far(const static_builder *build)
{
    return mmb_spool_size(&build->blocks) / build->width;
}

static mmb_status append_entry(static_builder *build, uint64_t relative_entry, mmb_error *err)
{
    const uint64_t entry = relative_entry + (blocks_so_far(build) << MMB_ATTEMPT_BITS);
    return mmb_spool_write(&build->directory, &entry, sizeof entry, err);
}

static mmb_status append_range(void *context, size_t index, unsigned worker, mmb_error *err)
{
    (void)index;
    static_builder *build = context;
    const struct workspace *own = &build->each[worker];
    for (size_t at = 0; at < own->entries.size; at += sizeof(uint64_t))
        MMB_TRY(append_entry(build, mmb_load64(own->entries.bytes + at), err));
    return mmb_spool_write(&build->blocks, own->blocks.bytes, own->blocks.size, err);
}

/* A crowded shard may not fit in a thread's share of the memory. It then gets more, so that whether
 * a set builds depends on neither the repeats nor the threads. */
static mmb_status solve_ranges(static_builder *build, mmb_error *err)
{
    for (;;) {
        mmb_error why;
        const mmb_status status =
            mmb_run_tasks((size_t)1 << build->range_bits, build->store.gatherers, solve_range,
                          append_range, build, &why);
        free_workspaces(build);
        if (status != MMB_ERR_MEMORY)
            return status == MMB_OK ? MMB_OK : mmb_pass_error(err, &why);
        discard_payload(build);
        MMB_TRY(mmb_enlarge_shares(&build->store, &why, err));
    }
}

static mmb_status solve(static_builder *build, mmb_static_totals *totals, mmb_error *err)
{
    build->shard_bits = mmb_bit_length((totals->hashes - 1) / SHARD_SIZE);
    build->range_bits = (unsigned)mmb_min(build->store.range_bits, build->shard_bits);
    MMB_TRY(solve_ranges(build, err));
    totals->shards = (uint64_t)1 << build->shard_bits;
    totals->blocks = blocks_so_far(build);
    return append_entry(build, 0, err);
}

static mmb_status write_file(mmb_builder *builder, mmb_error *err)
{
    static_builder *build = (static_builder *)builder;
    mmb_header header;
    mmb_header_start(&header, &builder->kind->schema, mmb_hasher_of(&builder->params));
    MMB_TRY(builder->kind->write_fields(&builder->params, &header, err));
    build->width = mmb_width(&header);

    mmb_static_totals totals = {.hex_digits = common_length(build)};
    MMB_TRY(mmb_count_hashes(&build->store, &totals.hashes, err));
    MMB_TRY(mmb_check_hash_width(totals.hashes, builder->params.fpr, err));
    if (totals.hashes > 0)
        MMB_TRY(solve(build, &totals, err));
    mmb_hash_store_free(&build->store);

    mmb_store_static_totals(&header, totals);
    const mmb_payload_part parts[] = {{&build->directory, 0},
                                      {&build->blocks, mmb_blocks_start(totals.shards)}};
    const mmb_spooled_payload payload = {parts, MMB_LENGTH(parts),
                                         mmb_static_payload_size(totals, build->width)};
    return mmb_write_immutable(&builder->output, &header, payload, builder->workspaces.count, err);
}

const mmb_build_operations mmb_static_build = {
    sizeof(static_builder), start, add, NULL, write_file, free_builder};
