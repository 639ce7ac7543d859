/* The calls that import and export Roaring. */
#include "kinds/foreign/roaring_convert.h"
#include "sets/set.h"

static mmb_status check_import(mmb_key_rule keys, const mmb_build_options *given,
                               mmb_build_options *options, mmb_error *err)
{
    if (keys != MMB_KEYS_DEFAULT && !mmb_rule_has_values(keys))
        return MMB_FAIL(err, MMB_ERR_ARGUMENT, "Roaring's values can be only int, uint or ip keys");
    return mmb_resolve_build_options(given, options, err);
}

static mmb_status import(const char *path, const mmb_stream *roaring, mmb_kind kind,
                         mmb_key_rule keys, const mmb_build_options *given, mmb_error *err)
{
    mmb_build_options options;
    MMB_TRY(check_import(keys, given, &options, err));
    mmb_output output;
    mmb_status status = mmb_output_begin(&output, path, &options.wait, err);
    if (status == MMB_OK)
        status = mmb_roaring_import(&output, roaring, kind, keys, &options, err);
    if (status == MMB_OK)
        status = mmb_output_publish(&output, err);
    mmb_output_end(&output);
    return status;
}

mmb_status mmb_import_roaring(const char *path, const mmb_stream *roaring, mmb_key_rule keys,
                              const mmb_build_options *options, mmb_error *err)
{
    return import(path, roaring, MMB_BITMAP, keys, options, err);
}

mmb_status mmb_import_roaring_exact(const char *path, const mmb_stream *roaring, mmb_key_rule keys,
                                    const mmb_build_options *options, mmb_error *err)
{
    return import(path, roaring, MMB_EXACT, keys, options, err);
}

mmb_status mmb_import_roaring_in_memory(const mmb_stream *roaring, mmb_key_rule keys,
                                        const mmb_build_options *given, mmb_set **set,
                                        mmb_error *err)
{
    *set = NULL;
    mmb_build_options options;
    MMB_TRY(check_import(keys, given, &options, err));
    mmb_output output;
    mmb_output_begin_in_memory(&output);
    mmb_status status = mmb_roaring_import(&output, roaring, MMB_EXACT, keys, &options, err);
    if (status == MMB_OK)
        status = mmb_open_output(&output, set, err);
    mmb_output_end(&output);
    return status;
}

/* `status` is that of locking the set. */
static mmb_status export_and_close(mmb_output *output, mmb_locked_file *set, mmb_status status,
                                   bool is_wide, const mmb_build_options *options, mmb_error *err)
{
    if (status == MMB_OK)
        status =
            mmb_locked_release(set, mmb_roaring_export(output, set, is_wide, options, err), err);
    mmb_locked_close(set);
    return status;
}

static mmb_status export(const char *path, const char *set_path, bool is_wide,
                         const mmb_build_options *given, mmb_error *err)
{
    mmb_build_options options;
    MMB_TRY(mmb_resolve_build_options(given, &options, err));

    mmb_output output;
    mmb_locked_file set;
    mmb_status status = mmb_output_begin(&output, path, &options.wait, err);
    if (status == MMB_OK)
        status = export_and_close(&output, &set, mmb_locked_open(&set, set_path, options.wait, err),
                                  is_wide, &options, err);
    if (status == MMB_OK)
        status = mmb_output_publish(&output, err);
    mmb_output_end(&output);
    return status;
}

mmb_status mmb_export_roaring(const char *path, const char *set_path,
                              const mmb_build_options *options, mmb_error *err)
{
    return export(path, set_path, false, options, err);
}

mmb_status mmb_export_roaring64(const char *path, const char *set_path,
                                const mmb_build_options *options, mmb_error *err)
{
    return export(path, set_path, true, options, err);
}

mmb_status mmb_export_roaring_buffer(mmb_set *set, mmb_foreign_format format,
                                     const mmb_build_options *given, mmb_buffer *buffer,
                                     mmb_error *err)
{
    *buffer = (mmb_buffer){0};
    if (format != MMB_ROARING && format != MMB_ROARING64)
        return MMB_FAIL(err, MMB_ERR_ARGUMENT, "the format must be MMB_ROARING or MMB_ROARING64");
    mmb_build_options options;
    MMB_TRY(mmb_resolve_build_options(given, &options, err));

    mmb_output output;
    mmb_locked_file locked;
    mmb_output_begin_in_memory(&output);
    mmb_status status = mmb_lock_set(set, options.wait, &locked, err);
    if (status == MMB_OK)
        status = mmb_recheck_set(set, &locked, err);
    status = export_and_close(&output, &locked, status, format == MMB_ROARING64, &options, err);
    if (status != MMB_OK)
        mmb_output_end(&output);
    *buffer = output.buffer;
    return status;
}
