/* Making a set: with keys, or empty. */
#include "core/structs.h"
#include "kinds/kind.h"
#include "sets/shrink.h"

#include <mmbits/change.h>
#include <stdlib.h>

/* With less than this each, more workspaces would only spill sooner. */
#define MEMORY_PER_WORKSPACE (16 * MMB_MIB)

static mmb_status start(mmb_builder *builder, const char *path, const mmb_build_options *options,
                        mmb_error *err)
{
    MMB_TRY(mmb_output_begin(&builder->output, path, options, err));
    MMB_TRY(mmb_output_check_target(&builder->output, &builder->params, options, err));
    builder->temp_dir =
        strdup(options->temp_dir ? options->temp_dir : builder->output.draft.folder_path);
    return builder->temp_dir ? builder->kind->build->start(builder, err) : MMB_FAIL_MEMORY(err);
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

    /* A kind may give each workspace cache lines of its own. */
    const mmb_kind_table *kind = mmb_table_of(params.kind);
    mmb_builder *builder = aligned_alloc(64, mmb_round_up(kind->build->builder_size, 64));
    if (!builder)
        return MMB_FAIL_MEMORY(err);
    memset(builder, 0, kind->build->builder_size);
    builder->kind = kind;
    builder->params = params;
    builder->memory = options.memory - MMB_OUTPUT_MEMORY;
    builder->max_change = options.max_change;
    mmb_workspaces_init(&builder->workspaces,
                        (unsigned)mmb_min(options.threads, options.memory / MEMORY_PER_WORKSPACE));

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
    builder->kind->build->free(builder);
    mmb_workspaces_destroy(&builder->workspaces);
    mmb_output_end(&builder->output);
    free(builder->temp_dir);
    free(builder);
}

static mmb_status add(mmb_builder *builder, mmb_batch batch, mmb_error *err)
{
    MMB_TRY(mmb_check_batch(builder->params.keys, batch, err));
    const unsigned workspace = mmb_workspace_take(&builder->workspaces);
    mmb_status status = mmb_workspace_failure(&builder->workspaces, workspace)->status;
    for (size_t at = 0; at < batch.count && status == MMB_OK;)
        status = builder->kind->build->add(builder, workspace, batch, &at, err);
    return mmb_workspace_leave(&builder->workspaces, workspace, status, err);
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
    MMB_TRY(mmb_require(builder->kind, MMB_TRAIT_TAKES_RANGES, builder->output.draft.path, err));
    if (range.low > range.high)
        return MMB_OK;
    const unsigned workspace = mmb_workspace_take(&builder->workspaces);
    mmb_status status = mmb_workspace_failure(&builder->workspaces, workspace)->status;
    if (status == MMB_OK)
        status = builder->kind->build->add_range(builder, workspace, range, err);
    return mmb_workspace_leave(&builder->workspaces, workspace, status, err);
}

mmb_status mmb_build_finish(mmb_builder *builder, mmb_error *err)
{
    mmb_status status = mmb_workspaces_check(&builder->workspaces, err);
    if (status == MMB_OK)
        status = builder->kind->build->write(builder, err);
    if (status == MMB_OK)
        status = mmb_check_shrink(&builder->output, builder->max_change, err);
    if (status == MMB_OK)
        status = mmb_output_publish(&builder->output, err);
    mmb_build_cancel(builder);
    return status;
}

mmb_status mmb_create(const char *path, const mmb_params *given, mmb_error *err)
{
    mmb_params asked;
    MMB_TRY(mmb_import_struct(&asked, sizeof asked, given, "mmb_params", err));
    asked.struct_size = sizeof asked;
    if (asked.kind == MMB_KIND_DEFAULT && asked.keys != MMB_KEYS_DOMAIN && !asked.capacity &&
        !asked.window_milliseconds)
        asked.kind = MMB_GROWING;

    mmb_params params;
    mmb_header header;
    MMB_TRY(mmb_resolve_params(&asked, &params, err));
    MMB_TRY(mmb_require(mmb_table_of(params.kind), MMB_TRAIT_ADDS, path, err));
    MMB_TRY(mmb_header_of_params(&params, &header, err));

    const mmb_payload_source nothing = {.window_chunks = 1, .threads = 1};
    mmb_output output = {0};
    mmb_status status = mmb_draft_begin(&output.draft, path, NULL, err);
    if (status == MMB_OK)
        status = mmb_output_write(&output, &header, &nothing, err);
    if (status == MMB_OK && header.has_directory)
        status = mmb_output_write_directory(&output, &header, NULL, err);
    if (status == MMB_OK)
        status = mmb_output_publish(&output, err);
    mmb_output_end(&output);
    return status;
}
