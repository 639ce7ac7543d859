/* What the public calls share. */
#ifndef MMB_SETS_SET_H
#define MMB_SETS_SET_H

#include "kinds/ask.h"

/* Flags that callers cannot give. With the first, the funnel may be unknown, and the handle keeps
 * no path to look at again. */
#define MMB_OPEN_ONLY_FOREIGN 0x80000000U
#define MMB_OPEN_ONLY_NATIVE 0x40000000U

#define MMB_WRITING_FLAGS (MMB_OPEN_WRITE | MMB_OPEN_EXCLUSIVE)

mmb_status mmb_resolve_open_options(const mmb_open_options *given, mmb_open_options *options,
                                    mmb_error *err);

/* The steps of an open: before its file is opened, and after. */
mmb_status mmb_set_new(const mmb_open_options *options, mmb_set **out, mmb_error *err);
mmb_status mmb_set_bind(mmb_set *set, mmb_error *err);

/* For a set that only reads, whose file has been opened with this status. Binds it, or else closes
 * it and clears *set. */
mmb_status mmb_set_finish_opening(mmb_status status, mmb_set **set, mmb_error *err);

/* Takes over what an output has written in memory. On failure, *set is NULL. */
mmb_status mmb_open_output(mmb_output *output, mmb_set **set, mmb_error *err);

/* For a merge or an export. Close `locked` whatever this returns. */
mmb_status mmb_lock_set(mmb_set *set, mmb_wait wait, mmb_locked_file *locked, mmb_error *err);

/* For a locked set that is to be stored. A cursor would pass over damage that came after the
 * handle's first look at a chunk, and the copy would vouch for it. */
static inline mmb_status mmb_recheck_set(const mmb_set *set, const mmb_locked_file *locked,
                                         mmb_error *err)
{
    return set->kind->list && !set->is_transient
               ? mmb_conclude(set, mmb_locked_recheck(locked, err), err)
               : MMB_OK;
}

/* `folder` is as for openat, and `name` is for messages. */
mmb_status mmb_open_set(int folder, const char *path, const char *name,
                        const mmb_open_options *options, mmb_set **out, mmb_error *err);

/* Opens what the set's path names now, with the same options. A native set is never followed by one
 * that has no checksums. */
mmb_status mmb_reopen(const mmb_set *set, mmb_set **fresh, mmb_error *err);

static inline mmb_status mmb_require_of(const mmb_set *set, mmb_trait trait, mmb_error *err)
{
    return mmb_has_trait(set->kind, trait) ? MMB_OK
                                           : mmb_require(set->kind, trait, set->file.path, err);
}

#endif
