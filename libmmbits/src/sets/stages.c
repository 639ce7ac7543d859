/* The calls of stages.h. */
#include "core/structs.h"
#include "sets/set.h"

#include <fcntl.h>

mmb_status mmb_get_stages(mmb_set *set, mmb_stage *stages, size_t *count, mmb_error *err)
{
    mmb_stage ours[MMB_MAX_STAGES] = {0};
    size_t found = *count = 0;
    MMB_TRY(mmb_require_of(set, MMB_TRAIT_GROWS, err));
    MMB_TRY(mmb_conclude(
        set, set->kind->stages->survey(&set->file, ours, &found, &(mmb_info){0}, err), err));

    /* The first is stored even if there is none, so that a wrong size never goes unnoticed. */
    const uint32_t size = stages->struct_size;
    for (size_t i = 0; i < mmb_max(found, 1); i++) {
        uint8_t *theirs = (uint8_t *)stages + i * size;
        mmb_store32(theirs, size);
        MMB_TRY(mmb_export_struct(theirs, &ours[i], sizeof ours[i], "mmb_stage", err));
    }
    *count = found;
    return MMB_OK;
}

/* No file is not the same as any. */
static mmb_status are_one_file(const char *path, const char *other_path, bool *same, mmb_error *err)
{
    struct statx file;
    struct statx other;
    MMB_TRY(mmb_identify(AT_FDCWD, path, path, &file, err));
    MMB_TRY(mmb_identify(AT_FDCWD, other_path, other_path, &other, err));
    *same = file.stx_mask != 0 && mmb_same_file(&file, &other);
    return MMB_OK;
}

static mmb_status adopt(mmb_output *output, const mmb_params *params, mmb_locked_file *bloom,
                        unsigned threads, mmb_error *err)
{
    const mmb_draft *draft = &output->draft;
    if (draft->old_fd >= 0 && draft->old_status.st_ino != bloom->file->identity.stx_ino)
        return MMB_FAIL(err, MMB_ERR_EXISTS, "%s: already exists", draft->path);
    MMB_TRY(mmb_output_limit_to_set(output, bloom, err));
    const mmb_status status =
        mmb_table_of(params->kind)->stages->adopt(output, *params, bloom, threads, err);
    MMB_TRY(mmb_locked_release(bloom, status, err));
    return mmb_output_publish(output, err);
}

mmb_status mmb_create_from(const char *path, const mmb_params *given_params, const char *bloom_path,
                           const mmb_build_options *given_options, mmb_error *err)
{
    mmb_params params;
    mmb_build_options options;
    MMB_TRY(mmb_import_struct(&params, sizeof params, given_params, "mmb_params", err));
    MMB_TRY(mmb_resolve_build_options(given_options, &options, err));
    params.struct_size = sizeof params;
    if (params.kind == MMB_KIND_DEFAULT)
        params.kind = params.window_milliseconds ? MMB_WINDOW : MMB_GROWING;
    if (!mmb_kind_has(params.kind, MMB_TRAIT_GROWS))
        return MMB_FAIL(err, MMB_ERR_ARGUMENT,
                        "%s: only a growing or window filter can start with another's keys", path);

    bool replaces;
    MMB_TRY(are_one_file(path, bloom_path, &replaces, err));
    mmb_output output;
    mmb_status status = mmb_output_begin(&output, path, replaces ? &options.wait : NULL, err);
    if (status == MMB_OK) {
        mmb_locked_file bloom;
        status = mmb_locked_open_unwritten(&bloom, bloom_path, options.wait, err);
        if (status == MMB_OK)
            status = adopt(&output, &params, &bloom, (unsigned)options.threads, err);
        mmb_locked_close(&bloom);
    }
    mmb_output_end(&output);
    return status;
}
