/* The builder: from keys to a canvas. A filter that must size itself cannot place a key until it
 * has seen them all, so it keeps their hashes and replays them at the end. */
#include "core/workspaces.h"
#include "kinds/bloom/sample.h"
#include "kinds/bloom/sizing.h"
#include "kinds/cells/updates.h"
#include "sets/set.h"
#include "sets/shrink.h"
#include "simd/kernels.h"
#include "spill/partitions.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    BLOCK = 256
};

/* With less than this each, more workspaces would only spill sooner. */
#define MEMORY_PER_WORKSPACE (16 * MMB_MIB)

/* What one adding thread works on. */
struct workspace {
    _Alignas(64) unsigned index;
    uint64_t keys;
    mmb_sample sample;     /* Filters. */
    mmb_partitions hashes; /* Filters that size themselves. */
    mmb_error *failure;
};

struct mmb_builder {
    struct workspace workspaces[MMB_MAX_THREADS];
    mmb_workspaces access;
    mmb_params params;
    mmb_hasher hasher;
    mmb_output output;
    double max_change;
    char *temp_dir;
    uint64_t canvas_memory;

    /* Once the size is known. */
    mmb_header header;
    mmb_canvas *canvas;
};

static mmb_status make_canvas(mmb_builder *builder, mmb_error *err)
{
    MMB_TRY(mmb_header_of_params(&builder->params, &builder->header, err));
    return mmb_canvas_new(&builder->header, builder->canvas_memory, builder->access.count,
                          builder->temp_dir, &builder->canvas, err);
}

static mmb_status start(mmb_builder *builder, const char *path, const mmb_build_options *options,
                        mmb_error *err)
{
    const mmb_params *params = &builder->params;
    MMB_TRY(mmb_output_begin(&builder->output, path, options, err));
    MMB_TRY(mmb_output_check_target(&builder->output, params, options, err));
    builder->max_change = options->max_change;
    builder->temp_dir =
        strdup(options->temp_dir ? options->temp_dir : builder->output.draft.folder_path);
    if (!builder->temp_dir)
        return MMB_FAIL_MEMORY(err);

    builder->canvas_memory = options->memory - MMB_OUTPUT_MEMORY;
    if (!mmb_is_filter(params->kind))
        return make_canvas(builder, err);

    builder->canvas_memory -= builder->access.count * MMB_SAMPLE_MEMORY;
    for (unsigned i = 0; i < builder->access.count; i++)
        MMB_TRY(mmb_sample_init(&builder->workspaces[i].sample, err));
    if (params->capacity > 0)
        return make_canvas(builder, err);

    builder->canvas_memory /= 2;
    for (unsigned i = 0; i < builder->access.count; i++)
        MMB_TRY(mmb_partitions_init(&builder->workspaces[i].hashes, 1,
                                    builder->canvas_memory / builder->access.count,
                                    builder->temp_dir, err));
    return MMB_OK;
}

mmb_status mmb_build_start(const char *path, const mmb_params *given_params,
                           const mmb_build_options *given_options, mmb_builder **out,
                           mmb_error *err)
{
    *out = NULL;
    mmb_params params;
    mmb_build_options options;
    MMB_TRY(mmb_resolve_params(given_params, &params, err));
    MMB_TRY(mmb_resolve_build_options(given_options, &options, err));

    mmb_builder *builder = aligned_alloc(_Alignof(mmb_builder), sizeof *builder);
    if (!builder)
        return MMB_FAIL_MEMORY(err);
    *builder = (mmb_builder){.params = params, .hasher = mmb_hasher_of(&params)};
    mmb_workspaces_init(&builder->access,
                        (unsigned)mmb_min(options.threads, options.memory / MEMORY_PER_WORKSPACE));
    for (unsigned i = 0; i < builder->access.count; i++) {
        builder->workspaces[i].failure = mmb_workspace_failure(&builder->access, i);
        builder->workspaces[i].index = i;
    }

    const mmb_status status = start(builder, path, &options, err);
    if (status == MMB_OK)
        *out = builder;
    else
        mmb_build_cancel(builder);
    return status;
}

mmb_status mmb_build_add_source(mmb_builder *builder, const char *path, mmb_error *err)
{
    return mmb_draft_limit_to_path(&builder->output.draft, path, MMB_HOLDS_ITS_KEYS, err);
}

void mmb_build_cancel(mmb_builder *builder)
{
    if (!builder)
        return;
    for (struct workspace *workspace = builder->workspaces;
         workspace < builder->workspaces + builder->access.count; workspace++) {
        mmb_partitions_free(&workspace->hashes);
        mmb_sample_free(&workspace->sample);
    }
    mmb_workspaces_destroy(&builder->access);
    mmb_canvas_free(builder->canvas);
    mmb_output_end(&builder->output);
    free(builder->temp_dir);
    free(builder);
}

static mmb_status keep_hashes(struct workspace *workspace, const uint64_t *hashes, size_t count,
                              mmb_error *err)
{
    const size_t size = count * sizeof *hashes;
    uint8_t *record;
    while (!(record = mmb_partitions_append(&workspace->hashes, 0, size)))
        MMB_TRY(mmb_partitions_spill(&workspace->hashes, err));
    memcpy(record, hashes, size);
    return MMB_OK;
}

/* Each of these adds keys from batch[*at] onwards, and moves *at past them. A bad key goes to err,
 * and any other failure to the workspace. */

static mmb_status add_to_filter(mmb_builder *builder, struct workspace *workspace, mmb_batch batch,
                                size_t *at, mmb_error *err)
{
    uint64_t hashes[MMB_KERNEL_BATCH];
    size_t count;
    if (builder->canvas) {
        MMB_TRY(mmb_canvas_add_keys(builder->canvas, workspace->index,
                                    mmb_batch_slice(batch, *at, MMB_KERNEL_BATCH), hashes, &count,
                                    workspace->failure));
    } else {
        count = mmb_hash_batch(&builder->hasher, mmb_batch_slice(batch, *at, BLOCK), hashes);
        if (count > 0)
            MMB_TRY(keep_hashes(workspace, hashes, count, workspace->failure));
    }
    if (count == 0)
        return mmb_invalid_key(builder->hasher.rule, batch, *at, err);

    *at += count;
    workspace->keys += count;
    mmb_sample_add(&workspace->sample, hashes, count);
    return MMB_OK;
}

static mmb_status add_to_cells(mmb_builder *builder, struct workspace *workspace, mmb_batch batch,
                               size_t *at, mmb_error *err)
{
    uint64_t positions[BLOCK];
    const size_t count =
        mmb_positions_to_store(&builder->header, mmb_batch_slice(batch, *at, BLOCK), positions);
    *at += count;
    if (count > 0)
        return mmb_canvas_add_positions(builder->canvas, workspace->index, positions, count,
                                        workspace->failure);

    mmb_run run;
    MMB_TRY(mmb_run_of_key(&builder->header, batch, (*at)++, builder->header.kind == MMB_BITMAP,
                           &run, err));
    return mmb_canvas_add_run(builder->canvas, workspace->index, run, workspace->failure);
}

static mmb_status add(mmb_builder *builder, mmb_batch batch, mmb_error *err)
{
    MMB_TRY(mmb_check_batch(builder->hasher.rule, batch, err));
    struct workspace *workspace = &builder->workspaces[mmb_workspace_take(&builder->access)];
    mmb_status status = workspace->failure->status;
    for (size_t at = 0; at < batch.count && status == MMB_OK;)
        status = mmb_is_filter(builder->params.kind)
                     ? add_to_filter(builder, workspace, batch, &at, err)
                     : add_to_cells(builder, workspace, batch, &at, err);
    return mmb_workspace_leave(&builder->access, workspace->index, status, err);
}

mmb_status mmb_build_add(mmb_builder *builder, mmb_key key, mmb_error *err)
{
    return add(builder, mmb_key_batch(&key, 1), err);
}

mmb_status mmb_build_add_many(mmb_builder *builder, const mmb_key *keys, size_t count,
                              mmb_error *err)
{
    return add(builder, mmb_key_batch(keys, count), err);
}

mmb_status mmb_build_add_ints(mmb_builder *builder, const int64_t *values, size_t count,
                              mmb_error *err)
{
    return add(builder, mmb_value_batch(values, count), err);
}

mmb_status mmb_build_add_range(mmb_builder *builder, mmb_range range, mmb_error *err)
{
    MMB_TRY(mmb_require_bitmap(builder->params.kind, builder->output.draft.path, err));
    if (range.low > range.high)
        return MMB_OK;
    mmb_run run;
    MMB_TRY(mmb_run_of_range(&builder->header, range, &run, err));

    struct workspace *workspace = &builder->workspaces[mmb_workspace_take(&builder->access)];
    if (workspace->failure->status == MMB_OK)
        (void)mmb_canvas_add_run(builder->canvas, workspace->index, run, workspace->failure);
    return mmb_workspace_leave(&builder->access, workspace->index, MMB_OK, err);
}

struct replay {
    mmb_canvas *canvas;
    unsigned workspace;
};

static mmb_status replay_records(void *context, const uint8_t *records, size_t size, mmb_error *err)
{
    /* Records that are all whole words stay aligned. */
    const struct replay *replay = context;
    return mmb_canvas_add_hashes(replay->canvas, replay->workspace, (const uint64_t *)records,
                                 size / sizeof(uint64_t), err);
}

static mmb_status replay_workspace(void *context, size_t index, unsigned worker, mmb_error *err)
{
    (void)worker;
    mmb_builder *builder = context;
    mmb_partitions *hashes = &builder->workspaces[index].hashes;
    struct replay replay = {builder->canvas, (unsigned)index};
    const mmb_status status = mmb_partitions_visit(hashes, 0, replay_records, &replay, err);
    mmb_partitions_free(hashes);
    return status;
}

static mmb_status fail_full(const mmb_builder *builder, mmb_error *err)
{
    const struct workspace *all = &builder->workspaces[0];
    return MMB_FAIL(err, MMB_ERR_FULL,
                    "%s: full: %" PRIu64 " keys went in, about %" PRIu64 " of them distinct, but "
                    "the capacity is %" PRIu64 "; a capacity of %" PRIu64 " would hold them",
                    builder->output.draft.path, all->keys, mmb_sample_estimate(&all->sample),
                    builder->params.capacity, mmb_sample_capacity(&all->sample));
}

static mmb_status finish(mmb_builder *builder, mmb_error *err)
{
    const bool filter = mmb_is_filter(builder->params.kind);
    struct workspace *all = &builder->workspaces[0];
    MMB_TRY(mmb_workspaces_check(&builder->access, err));
    for (unsigned i = 1; filter && i < builder->access.count; i++) {
        all->keys += builder->workspaces[i].keys;
        mmb_sample_absorb(&all->sample, &builder->workspaces[i].sample);
    }

    if (!builder->canvas) {
        builder->params.capacity = mmb_sample_capacity(&all->sample);
        MMB_TRY(make_canvas(builder, err));
        MMB_TRY(mmb_run_tasks(builder->access.count, builder->access.count, replay_workspace, NULL,
                              builder, err));
    }
    MMB_TRY(mmb_canvas_write(builder->canvas, &builder->output, err));
    if (filter && builder->output.cells_set > builder->header.set_limit)
        return fail_full(builder, err);
    MMB_TRY(mmb_check_shrink(&builder->output, builder->max_change, err));
    return mmb_output_publish(&builder->output, err);
}

mmb_status mmb_build_finish(mmb_builder *builder, mmb_error *err)
{
    const mmb_status status = finish(builder, err);
    mmb_build_cancel(builder);
    return status;
}
