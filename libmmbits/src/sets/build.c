/* Making a set: with keys, or empty. */
#include "core/structs.h"
#include "sets/set.h"
#include "sets/shrink.h"

#include <mmbits/change.h>
#include <stdlib.h>

/* With less than this each, more workspaces would only spill sooner. */
#define MEMORY_PER_WORKSPACE (16 * MMB_MIB)

static mmb_status start(mmb_builder *builder, const char *path, const mmb_build_options *options,
                        mmb_error *err)
{
    if (path)
        MMB_TRY(mmb_output_begin(&builder->output, path, &options->wait, err));
    else
        mmb_output_begin_in_memory(&builder->output);
    MMB_TRY(mmb_output_check_target(&builder->output, &builder->params, options, err));
    builder->temp_dir = strdup(mmb_output_spill_folder(&builder->output, options->temp_dir));
    return builder->temp_dir ? builder->kind->build->start(builder, err) : MMB_FAIL_MEMORY(err);
}

/* With no path, the set is made in memory. */
static mmb_status new_builder(const char *path, const mmb_params *given_params,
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

mmb_status mmb_build_start(const char *path, const mmb_params *params,
                           const mmb_build_options *options, mmb_builder **out, mmb_error *err)
{
    *out = NULL;
    if (!path)
        return MMB_FAIL(err, MMB_ERR_ARGUMENT, "a build needs a path");
    return new_builder(path, params, options, out, err);
}

mmb_status mmb_build_start_in_memory(const mmb_params *params, const mmb_build_options *options,
                                     mmb_builder **out, mmb_error *err)
{
    return new_builder(NULL, params, options, out, err);
}

mmb_status mmb_build_add_source(mmb_builder *builder, const char *path, mmb_error *err)
{
    return mmb_output_limit_to_path(&builder->output, path, MMB_HOLDS_ITS_KEYS, err);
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
    MMB_TRY(mmb_require(builder->kind, MMB_TRAIT_TAKES_RANGES, builder->output.name, err));
    if (range.low > range.high)
        return MMB_OK;
    const unsigned workspace = mmb_workspace_take(&builder->workspaces);
    mmb_status status = mmb_workspace_failure(&builder->workspaces, workspace)->status;
    if (status == MMB_OK)
        status = builder->kind->build->add_range(builder, workspace, range, err);
    return mmb_workspace_leave(&builder->workspaces, workspace, status, err);
}

static mmb_status write_set(mmb_builder *builder, bool in_memory, mmb_error *err)
{
    if (builder->output.in_memory != in_memory)
        return MMB_FAIL(err, MMB_ERR_ARGUMENT, "%s: its build ends with mmb_build_finish%s",
                        builder->output.name, in_memory ? "" : "_in_memory");
    MMB_TRY(mmb_workspaces_check(&builder->workspaces, err));
    MMB_TRY(builder->kind->build->write(builder, err));
    MMB_TRY(mmb_check_shrink(&builder->output, builder->max_change, err));
    return mmb_output_publish(&builder->output, err);
}

mmb_status mmb_build_finish(mmb_builder *builder, mmb_error *err)
{
    const mmb_status status = write_set(builder, false, err);
    mmb_build_cancel(builder);
    return status;
}

mmb_status mmb_build_finish_in_memory(mmb_builder *builder, mmb_set **set, mmb_error *err)
{
    *set = NULL;
    mmb_status status = write_set(builder, true, err);
    if (status == MMB_OK)
        status = mmb_open_output(&builder->output, set, err);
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
    mmb_output output;
    mmb_status status = mmb_output_begin(&output, path, NULL, err);
    if (status == MMB_OK)
        status = mmb_output_write(&output, &header, &nothing, err);
    if (status == MMB_OK && header.has_directory)
        status = mmb_output_write_directory(&output, &header, NULL, err);
    if (status == MMB_OK)
        status = mmb_output_publish(&output, err);
    mmb_output_end(&output);
    return status;
}
