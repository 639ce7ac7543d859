/* Opening, reopening and closing. */
#include "sets/set.h"

#include "core/structs.h"
#include "store/hold.h"

#include <fcntl.h>
#include <stdlib.h>

#define WRITING_FLAGS (MMB_OPEN_WRITE | MMB_OPEN_EXCLUSIVE)

enum {
    MOST_TRIES = 100
};

static mmb_status open_once(mmb_set *set, int folder, const char *path, mmb_error *err)
{
    mmb_status status = mmb_file_open(&set->file, folder, path, set->writes, err);
    if (status == MMB_OK && set->options.flags & MMB_OPEN_BULK)
        mmb_file_expect_bulk(&set->file);
    if (status == MMB_OK && set->writes)
        status = mmb_writer_open(&set->writer, &set->file, &set->options, err);
    if (status != MMB_OK)
        mmb_file_close(&set->file);
    return status;
}

static mmb_status fail_query(const mmb_bloom *bloom, bool *found, mmb_error *err)
{
    *found = false;
    return mmb_fail_overwritten(((const mmb_set *)bloom)->file.path, err);
}

static mmb_status open_set(int folder, const char *path, const mmb_open_options *options,
                           mmb_set **out, mmb_error *err)
{
    mmb_set *set = aligned_alloc(_Alignof(mmb_set), sizeof *set);
    if (!set)
        return MMB_FAIL_MEMORY(err);
    set->options = *options;
    set->writes = options->flags & WRITING_FLAGS;

    /* A writer that has waited out a rebuild wants the new file. A failing disk looks the same. */
    mmb_error why;
    mmb_status status = MMB_ERR_REPLACED;
    for (int tries = 0; tries < MOST_TRIES && status == MMB_ERR_REPLACED; tries++)
        status = open_once(set, folder, path, &why);
    if (status != MMB_OK) {
        free(set);
        return mmb_pass_error(err, &why);
    }
    const mmb_header *header = &set->file.header;
    set->bloom = (mmb_bloom){set->file.payload, header->lines,           header->probe_seeds[0],
                             header->hasher,    set->file.mapping.guard, fail_query};
    atomic_init(&set->single_rule, 0);
    *out = set;
    return MMB_OK;
}

mmb_status mmb_open(const char *path, const mmb_open_options *given, mmb_set **out, mmb_error *err)
{
    *out = NULL;
    mmb_open_options options;
    MMB_TRY(mmb_import_struct(&options, sizeof options, given, "mmb_open_options", err));
    MMB_TRY(mmb_check_flags(options.flags, MMB_OPEN_BULK | WRITING_FLAGS, "mmb_open_options", err));
    return open_set(AT_FDCWD, path, &options, out, err);
}

mmb_status mmb_reopen(const mmb_set *set, mmb_set **fresh, mmb_error *err)
{
    return open_set(set->file.folder, set->file.path, &set->options, fresh, err);
}

mmb_status mmb_refresh(const mmb_set *set, mmb_set **fresh, mmb_error *err)
{
    *fresh = NULL;
    const mmb_file *file = &set->file;
    struct statx now;
    MMB_TRY(mmb_identify(file->folder, file->path, file->path, &now, err));
    if (!mmb_same_file(&now, &file->identity) || now.stx_size == 0)
        return mmb_reopen(set, fresh, err);

    /* A writer that finds itself overwritten drops its locks, which the new one would wait for. */
    const bool lost_session =
        set->writes && mmb_check_for_rollback((mmb_writer *)&set->writer, NULL) == MMB_ERR_REPLACED;
    return lost_session || mmb_file_is_overwritten(file) ? mmb_reopen(set, fresh, err) : MMB_OK;
}

mmb_status mmb_close(mmb_set *set, mmb_error *err)
{
    if (!set)
        return MMB_OK;
    const mmb_status status = set->writes ? mmb_writer_close(&set->writer, err) : MMB_OK;
    mmb_file_close(&set->file);
    free(set);
    return status;
}

mmb_status mmb_require_exact(const mmb_file *file, const char *what, mmb_error *err)
{
    if (mmb_is_filter(file->header.kind))
        return MMB_FAIL(err, MMB_ERR_ARGUMENT,
                        "%s: a %s does not hold its keys, so it cannot %s; a bitmap can",
                        file->path, mmb_kind_noun(file->header.kind), what);
    return MMB_OK;
}

mmb_status mmb_require_bitmap(mmb_kind kind, const char *path, mmb_error *err)
{
    if (kind != MMB_BITMAP)
        return MMB_FAIL(err, MMB_ERR_ARGUMENT, "%s: a %s takes no ranges; a bitmap does", path,
                        mmb_kind_noun(kind));
    return MMB_OK;
}
