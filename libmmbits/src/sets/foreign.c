/* The calls of foreign.h that take a filter, which is a set by another name. */
#include "core/structs.h"
#include "kinds/foreign/filter.h"
#include "sets/set.h"

#include <fcntl.h>

mmb_status mmb_foreign_open(const char *path, const mmb_foreign_options *given, mmb_foreign **out,
                            mmb_error *err)
{
    *out = NULL;
    mmb_foreign_options options;
    MMB_TRY(mmb_import_struct(&options, sizeof options, given, "mmb_foreign_options", err));
    const mmb_open_options opening = {.flags = MMB_OPEN_ONLY_FOREIGN, .keys = options.keys};
    mmb_set *set;
    MMB_TRY(mmb_open_set(AT_FDCWD, path, options.name ? options.name : path, &opening, &set, err));
    *out = (mmb_foreign *)set;
    return MMB_OK;
}

mmb_set *mmb_foreign_as_set(mmb_foreign *filter)
{
    return (mmb_set *)filter;
}

void mmb_foreign_close(mmb_foreign *filter)
{
    (void)mmb_close((mmb_set *)filter, NULL);
}

mmb_foreign_format mmb_foreign_get_format(const mmb_foreign *filter)
{
    return mmb_format_of_filter(&((const mmb_set *)filter)->file.header);
}

mmb_status mmb_foreign_has_many(const mmb_foreign *filter, const mmb_key *keys, size_t count,
                                mmb_answer *answers, mmb_error *err)
{
    return mmb_has_many((mmb_set *)filter, keys, count, answers, err);
}

mmb_status mmb_foreign_has_ints(const mmb_foreign *filter, const int64_t *values, size_t count,
                                mmb_answer *answers, mmb_error *err)
{
    return mmb_has_ints((mmb_set *)filter, values, count, answers, err);
}

mmb_status mmb_foreign_get_info(const mmb_foreign *filter, mmb_foreign_info *out)
{
    mmb_set *set = (mmb_set *)filter;
    const mmb_params params = mmb_params_of_header(&set->file.header);
    mmb_info info = MMB_INFO_INIT;
    MMB_TRY(mmb_get_info(set, &info, NULL));
    const mmb_foreign_info ours = {.format = mmb_foreign_get_format(filter),
                                   .keys = params.keys,
                                   .hash_count = info.hash_count,
                                   .bits = info.bits,
                                   .bits_set = info.bits_set,
                                   .count = info.count,
                                   .current_fpr = info.current_fpr,
                                   .file_size = info.file_size,
                                   .capacity = params.capacity,
                                   .target_fpr = params.fpr,
                                   .data_size =
                                       mmb_foreign_field(&set->file.header, FOREIGN_DATA_SIZE)};
    return mmb_export_struct(out, &ours, sizeof ours, "mmb_foreign_info", NULL);
}
