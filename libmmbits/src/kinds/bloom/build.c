/* Building a filter, whose updates are probe words.
 *
 * One that must size itself cannot place a key until it has seen them all, so it keeps their hashes
 * and replays them at the end.
 *
 * A Bloom filter's cache misses can hide behind its hashing, which costs less than sorting. So if
 * each workspace can have a copy of the payload, one that proves busy sets bits straight in it. */
#include "kinds/bloom/build.h"

#include "kinds/bloom/bloom.h"
#include "kinds/bloom/probe.h"
#include "simd/cells.h"

#include <inttypes.h>

enum {
    BLOCK = 256,
    PROBES_AT_ONCE = 128,
    /* Fewer updates than fill this fraction of a payload are not worth a copy of it. */
    COPY_SIZE_PER_ARENA = 16,
};

static void apply(const mmb_header *header, mmb_window window, const uint8_t *updates, size_t count)
{
    const mmb_kernels *kernels = mmb_best_kernels();
    const uint64_t buckets = mmb_buckets(header);
    const size_t bucket_size = MMB_BUCKET_POSITIONS / 8 * header->cell_bits;
    const uint64_t start = window.first_chunk * MMB_CHUNK_SIZE;
    const uint64_t size = window.chunks * MMB_CHUNK_SIZE;

    for (size_t i = 0; i < count;) {
        mmb_probe probes[PROBES_AT_ONCE];
        size_t found = 0;
        for (const size_t end = mmb_min(i + PROBES_AT_ONCE, count); i < end; i++) {
            const uint64_t word = mmb_load64(updates + i * sizeof word);
            const uint64_t offset = mmb_probe_bucket(word, buckets) * bucket_size - start;
            if (offset >= size)
                continue;
            window.touched[offset / MMB_CHUNK_SIZE] = true;
            __builtin_prefetch(window.bytes + offset, 1);
            probes[found++] = (mmb_probe){window.bytes + offset, mmb_probe_pattern(word)};
        }
        uint8_t fresh[PROBES_AT_ONCE];
        mmb_delta uncounted = 0;
        if (mmb_has_counters(header))
            mmb_raise_counters(probes, found, fresh, &uncounted);
        else
            kernels->set_probes(probes, found);
    }
}

/* Once there is a capacity. */
static mmb_status make_payload(mmb_filter_builder *build, mmb_error *err)
{
    const mmb_header *header = &build->header;
    const unsigned workspaces = build->base.workspaces.count;
    MMB_TRY(mmb_header_of_params(&build->base.params, &build->header, err));
    build->is_sized = true;

    const uint64_t size = header->chunks * MMB_CHUNK_SIZE;
    const uint64_t each = size + size / COPY_SIZE_PER_ARENA + MMB_SMALLEST_ARENA;
    const bool copies = !mmb_has_counters(header) && mmb_buckets(header) <= UINT32_MAX &&
                        workspaces * each <= build->base.memory / 8 * 7;
    const size_t arena = copies ? mmb_max(size / COPY_SIZE_PER_ARENA, MMB_SMALLEST_ARENA) : 0;
    MMB_TRY(mmb_updates_init(&build->updates, &build->base, header, apply, arena, err));
    for (unsigned i = 0; copies && i < workspaces; i++) {
        build->each[i].copy = mmb_pages_new(size, MMB_HUGE_PAGES);
        if (!build->each[i].copy)
            return MMB_FAIL_MEMORY(err);
    }
    return MMB_OK;
}

mmb_status mmb_filter_build_start(mmb_builder *builder, mmb_error *err)
{
    mmb_filter_builder *build = (mmb_filter_builder *)builder;
    const unsigned workspaces = builder->workspaces.count;
    builder->memory -= workspaces * MMB_SAMPLE_MEMORY;
    for (unsigned i = 0; i < workspaces; i++) {
        build->each[i].build = build;
        MMB_TRY(mmb_sample_init(&build->each[i].sample, err));
    }
    if (builder->params.capacity > 0)
        return make_payload(build, err);

    builder->memory /= 2;
    for (unsigned i = 0; i < workspaces; i++)
        MMB_TRY(mmb_partitions_init(&build->each[i].hashes, 1, builder->memory / workspaces,
                                    builder->temp_dir, err));
    return MMB_OK;
}

void mmb_filter_build_free(mmb_builder *builder)
{
    mmb_filter_builder *build = (mmb_filter_builder *)builder;
    for (unsigned i = 0; i < builder->workspaces.count; i++) {
        mmb_partitions_free(&build->each[i].hashes);
        mmb_sample_free(&build->each[i].sample);
        mmb_pages_free(build->each[i].copy, build->header.chunks * MMB_CHUNK_SIZE);
    }
    mmb_updates_free(&build->updates);
}

static mmb_bloom copy_of(const mmb_filter_workspace *own, unsigned round)
{
    const mmb_header *header = &own->build->header;
    return (mmb_bloom){own->copy, mmb_buckets(header), mmb_probe_seed(header, round)};
}

/* Makes the probes of each hash, from number `round` on. */
static mmb_status add_probes(mmb_filter_workspace *own, unsigned round, const uint64_t *hashes,
                             size_t count, mmb_error *err)
{
    const mmb_header *header = &own->build->header;
    mmb_updates *updates = &own->build->updates;
    const unsigned index = (unsigned)(own - own->build->each);
    const uint64_t buckets = mmb_buckets(header);
    const unsigned shift =
        header->chunk_shift - mmb_log2(MMB_BUCKET_POSITIONS) + updates->region_shift;
    for (; round < mmb_probes(header); round++) {
        const uint64_t seed = mmb_probe_seed(header, round);
        size_t i = 0;
        while (i < count && !own->uses_copy) {
            const uint64_t word = mmb_probe_word(hashes[i], seed);
            if (mmb_updates_append(updates, index, mmb_probe_bucket(word, buckets) >> shift, word))
                i++;
            else if (own->copy)
                own->uses_copy = true; /* The updates so far are applied at the end. */
            else
                MMB_TRY(mmb_updates_flush(updates, index, err));
        }
        const mmb_bloom bloom = copy_of(own, round);
        mmb_best_kernels()->set_hashes(&bloom, hashes + i, count - i);
    }
    return MMB_OK;
}

mmb_status mmb_filter_build_add(mmb_builder *builder, unsigned workspace, mmb_batch batch,
                                size_t *at, mmb_error *err)
{
    mmb_filter_builder *build = (mmb_filter_builder *)builder;
    mmb_filter_workspace *own = &build->each[workspace];
    mmb_error *failure = mmb_workspace_failure(&builder->workspaces, workspace);
    const mmb_hasher hasher = mmb_hasher_of(&builder->params);
    const mmb_batch block = mmb_batch_slice(batch, *at, build->is_sized ? MMB_KERNEL_BATCH : BLOCK);
    const bool sets_at_once = own->uses_copy;
    const mmb_bloom bloom = copy_of(own, 0);

    uint64_t hashes[MMB_KERNEL_BATCH];
    const size_t count = sets_at_once ? mmb_best_kernels()->set_keys(&bloom, &hasher, block, hashes)
                                      : mmb_hash_batch(&hasher, block, hashes);
    if (count == 0)
        return mmb_invalid_key(hasher.rule, batch, *at, err);
    if (build->is_sized) {
        MMB_TRY(add_probes(own, sets_at_once, hashes, count, failure));
    } else {
        uint8_t *record;
        while (!(record = mmb_partitions_append(&own->hashes, 0, count * sizeof *hashes)))
            MMB_TRY(mmb_partitions_spill(&own->hashes, failure));
        memcpy(record, hashes, count * sizeof *hashes);
    }

    *at += count;
    own->keys += count;
    mmb_sample_add(&own->sample, hashes, count);
    return MMB_OK;
}

static mmb_status replay_records(void *own, const uint8_t *records, size_t size, mmb_error *err)
{
    /* Records that are all whole words stay aligned. */
    return add_probes(own, 0, (const uint64_t *)records, size / sizeof(uint64_t), err);
}

static mmb_status replay_workspace(void *build, size_t index, unsigned worker, mmb_error *err)
{
    (void)worker;
    mmb_filter_workspace *own = &((mmb_filter_builder *)build)->each[index];
    const mmb_status status = mmb_partitions_visit(&own->hashes, 0, replay_records, own, err);
    mmb_partitions_free(&own->hashes);
    return status;
}

/* The first copy in use becomes the window, and the others are merged into it. */
static mmb_status fill_window(void *context, mmb_window *window, mmb_error *err)
{
    const mmb_filter_builder *build = context;
    bool first = true;
    for (unsigned i = 0; i < build->base.workspaces.count; i++) {
        if (!build->each[i].uses_copy)
            continue;
        uint8_t *bytes = build->each[i].copy + window->first_chunk * MMB_CHUNK_SIZE;
        if (first)
            window->bytes = bytes;
        else
            mmb_best_kernels()->combine(window->bytes, window->bytes, bytes,
                                        window->chunks * MMB_CHUNK_SIZE, MMB_UNION, 1);
        memset(window->touched, true, window->chunks * sizeof *window->touched);
        first = false;
    }
    return mmb_updates_fill(&build->updates, window, err);
}

mmb_status mmb_filter_build_payload(mmb_filter_builder *build, mmb_payload_source *source,
                                    mmb_error *err)
{
    mmb_builder *builder = &build->base;
    const unsigned workspaces = builder->workspaces.count;
    mmb_filter_workspace *all = &build->each[0];
    for (unsigned i = 1; i < workspaces; i++) {
        all->keys += build->each[i].keys;
        mmb_sample_absorb(&all->sample, &build->each[i].sample);
    }

    if (!build->is_sized) {
        builder->params.capacity = mmb_sample_capacity(&all->sample);
        MMB_TRY(make_payload(build, err));
        MMB_TRY(mmb_run_tasks(workspaces, workspaces, replay_workspace, NULL, build, err));
    }
    *source = mmb_updates_source(&build->updates, builder, fill_window);
    return MMB_OK;
}

static mmb_status write_file(mmb_builder *builder, mmb_error *err)
{
    mmb_filter_builder *build = (mmb_filter_builder *)builder;
    mmb_filter_workspace *all = &build->each[0];
    mmb_payload_source source;
    MMB_TRY(mmb_filter_build_payload(build, &source, err));
    MMB_TRY(mmb_output_write(&builder->output, &build->header, &source, err));
    if (builder->output.cells_set <= build->header.set_limit)
        return MMB_OK;
    return MMB_FAIL(err, MMB_ERR_FULL,
                    "%s: full: %" PRIu64 " keys went in, about %" PRIu64 " of them distinct, but "
                    "the capacity is %" PRIu64 "; a capacity of %" PRIu64 " would hold them",
                    builder->output.name, all->keys, mmb_sample_estimate(&all->sample),
                    builder->params.capacity, mmb_sample_capacity(&all->sample));
}

const mmb_build_operations mmb_filter_build = {
    sizeof(mmb_filter_builder), mmb_filter_build_start, mmb_filter_build_add, NULL, write_file,
    mmb_filter_build_free};
