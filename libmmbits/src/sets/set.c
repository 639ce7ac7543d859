/* Opening, reopening and closing. */
#include "sets/set.h"

#include "core/structs.h"
#include "kinds/foreign/filter.h"
#include "store/hold.h"

#include <fcntl.h>
#include <stdlib.h>

enum {
    MOST_TRIES = 100
};

/* For a file that `why` says is no mmbits file. If it is another tool's filter and yet cannot be
 * used, that is MMB_ERR_FOREIGN too, with a closer message. */
static mmb_status try_foreign(mmb_set *set, mmb_error *why)
{
    mmb_file *file = &set->file;
    mmb_error foreign;
    mmb_status status = mmb_foreign_map(file, set->options.keys, &foreign);
    if (!file->header.schema)
        return why->status;
    const mmb_kind_table *kind = mmb_kind_of(&file->header);
    if (status == MMB_ERR_ARGUMENT)
        return mmb_pass_error(why, &foreign);
    if (status == MMB_OK && set->writes)
        status = mmb_require(kind, MMB_TRAIT_ADDS, file->path, &foreign);
    if (status == MMB_OK && mmb_has_trait(kind, MMB_TRAIT_NEEDS_KEY_RULE) && !set->options.keys)
        status = MMB_FAIL(&foreign, MMB_ERR_FOREIGN,
                          "%s: is a %s, which does not record its funnel; name the key rule: bytes "
                          "for strings, or int for longs",
                          file->path, kind->schema.traits.noun);
    if (status == MMB_OK)
        return MMB_OK;
    foreign.status = MMB_ERR_FOREIGN;
    return mmb_pass_error(why, &foreign);
}

mmb_status mmb_set_new(const mmb_open_options *options, mmb_set **out, mmb_error *err)
{
    if (options->keys && !mmb_key_rule_name(options->keys))
        return MMB_FAIL(err, MMB_ERR_ARGUMENT, "unknown key rule %d", (int)options->keys);
    mmb_set *set = *out = aligned_alloc(_Alignof(mmb_set), sizeof *set);
    if (!set)
        return MMB_FAIL_MEMORY(err);
    set->kind = NULL;
    set->file = (mmb_file){.folder = -1, .fd = -1};
    set->is_transient = false;
    set->options = *options;
    set->writes = options->flags & MMB_WRITING_FLAGS;
    return MMB_OK;
}

mmb_status mmb_set_bind(mmb_set *set, mmb_error *err)
{
    mmb_file *file = &set->file;
    const mmb_open_options *options = &set->options;
    const mmb_key_rule rule = file->header.hasher.rule;
    if (options->keys && options->keys != rule)
        return MMB_FAIL(err, MMB_ERR_MISMATCH, "%s: holds %s keys, not %s", file->path,
                        mmb_key_rule_name(rule), mmb_key_rule_name(options->keys));
    set->kind = mmb_kind_of(&file->header);
    if (options->flags & MMB_OPEN_BULK) {
        mmb_file_expect_bulk(file);
        /* Hashes reach every part of a filter. Values may keep to a corner of their span. */
        if (set->writes && !mmb_has_trait(set->kind, MMB_TRAIT_HAS_SPAN))
            mmb_file_expect_filling(file);
    }
    set->direct.has_key = mmb_ask_key;
    set->direct.has_int = mmb_ask_value;
    return set->kind->open ? set->kind->open(set, err) : MMB_OK;
}

static mmb_status open_file(mmb_set *set, int folder, const char *path, const char *name,
                            mmb_error *why)
{
    mmb_file *file = &set->file;
    const mmb_open_options *options = &set->options;
    MMB_TRY(mmb_file_attach(file, folder, path, name, set->writes, why));
    mmb_status status = options->flags & MMB_OPEN_ONLY_FOREIGN
                            ? mmb_foreign_map(file, options->keys, why)
                            : mmb_file_map(file, set->writes, why);
    if (status == MMB_ERR_FOREIGN &&
        !(options->flags & (MMB_OPEN_ONLY_FOREIGN | MMB_OPEN_ONLY_NATIVE)))
        status = try_foreign(set, why);
    MMB_TRY(status);
    MMB_TRY(mmb_set_bind(set, why));

    /* Only the container reads a file by its descriptor. */
    if (!mmb_has_trait(set->kind, MMB_TRAIT_NATIVE))
        mmb_close_fd(&file->fd);
    if (options->flags & MMB_OPEN_ONLY_FOREIGN)
        mmb_close_fd(&file->folder);
    if (!set->writes)
        return MMB_OK;
    MMB_TRY(mmb_require_of(set, MMB_TRAIT_ADDS, why));
    return mmb_writer_open(&set->writer, file, options, why);
}

static void close_file(mmb_set *set)
{
    if (set->kind && set->kind->close)
        set->kind->close(set);
    set->kind = NULL;
    mmb_file_close(&set->file);
}

mmb_status mmb_open_set(int folder, const char *path, const char *name,
                        const mmb_open_options *options, mmb_set **out, mmb_error *err)
{
    mmb_set *set;
    MMB_TRY(mmb_set_new(options, &set, err));

    /* A writer that has waited out a rebuild wants the new file. A failing disk looks the same. */
    mmb_error why;
    mmb_status status = MMB_ERR_REPLACED;
    for (int tries = 0; tries < MOST_TRIES && status == MMB_ERR_REPLACED; tries++) {
        status = open_file(set, folder, path, name, &why);
        if (status == MMB_OK) {
            *out = set;
            return MMB_OK;
        }
        close_file(set);
    }
    free(set);
    return mmb_pass_error(err, &why);
}

mmb_status mmb_resolve_open_options(const mmb_open_options *given, mmb_open_options *options,
                                    mmb_error *err)
{
    MMB_TRY(mmb_import_struct(options, sizeof *options, given, "mmb_open_options", err));
    MMB_TRY(mmb_check_flags(options->flags, MMB_OPEN_BULK | MMB_WRITING_FLAGS, "mmb_open_options",
                            err));
    return mmb_check_flags(options->reserved, 0, "mmb_open_options", err);
}

mmb_status mmb_open(const char *path, const mmb_open_options *given, mmb_set **out, mmb_error *err)
{
    *out = NULL;
    mmb_open_options options;
    MMB_TRY(mmb_resolve_open_options(given, &options, err));
    return mmb_open_set(AT_FDCWD, path, path, &options, out, err);
}

mmb_status mmb_reopen(const mmb_set *set, mmb_set **fresh, mmb_error *err)
{
    mmb_open_options options = set->options;
    if (mmb_has_trait(set->kind, MMB_TRAIT_NATIVE))
        options.flags |= MMB_OPEN_ONLY_NATIVE;
    return mmb_open_set(set->file.folder, set->file.path, set->file.path, &options, fresh, err);
}

mmb_status mmb_refresh(const mmb_set *set, mmb_set **fresh, mmb_error *err)
{
    *fresh = NULL;
    const mmb_file *file = &set->file;
    if (file->is_embedded)
        return MMB_OK;
    if (set->options.flags & MMB_OPEN_ONLY_FOREIGN)
        return MMB_FAIL(err, MMB_ERR_ARGUMENT, "%s: only a handle from mmb_open can be refreshed",
                        file->path);
    struct statx now;
    MMB_TRY(mmb_identify(file->folder, file->path, file->path, &now, err));
    if (!mmb_same_file(&now, &file->identity) || now.stx_size == 0)
        return mmb_reopen(set, fresh, err);

    /* A writer that finds itself overwritten drops its locks, which the new one would wait for. */
    const bool lost_session =
        set->writes && mmb_check_for_rollback((mmb_writer *)&set->writer, NULL) == MMB_ERR_REPLACED;
    return lost_session || mmb_set_is_overwritten(set) ? mmb_reopen(set, fresh, err) : MMB_OK;
}

mmb_status mmb_close(mmb_set *set, mmb_error *err)
{
    if (!set)
        return MMB_OK;
    const mmb_status status = set->writes ? mmb_writer_close(&set->writer, err) : MMB_OK;
    close_file(set);
    free(set);
    return status;
}

mmb_status mmb_lock_set(mmb_set *set, mmb_wait wait, mmb_locked_file *locked, mmb_error *err)
{
    mmb_locked_init(locked, &set->file);
    MMB_TRY(mmb_require_of(set, MMB_TRAIT_NATIVE, err));
    if (set->options.flags & MMB_OPEN_EXCLUSIVE)
        return MMB_FAIL(err, MMB_ERR_ARGUMENT,
                        "%s: is open exclusively, which keeps out merges and copies",
                        set->file.path);
    return mmb_conclude(set, mmb_locked_lock(locked, wait, err), err);
}
