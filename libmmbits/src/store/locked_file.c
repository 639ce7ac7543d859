#include "store/locked_file.h"

#include "core/system.h"
#include "format/schema.h"
#include "store/count.h"
#include "store/hold.h"
#include "store/torn.h"

#include <fcntl.h>

static mmb_status lock(mmb_locked_file *locked, mmb_wait wait, bool outwaits_writers,
                       mmb_error *err)
{
    const mmb_file *file = locked->file;
    mmb_waiter waiter = mmb_waiter_for(wait, MMB_OFFLINE_WAIT_MILLISECONDS, file->path);
    MMB_TRY(
        mmb_locks_open(&locked->locks, file->fd, file->folder, file->path, false, file->path, err));
    MMB_TRY(outwaits_writers ? mmb_lock_out_writers(&locked->locks, &waiter, err)
                             : mmb_lock_take(&locked->locks, MMB_LOCK_SHARED, &waiter, err));
    return mmb_pause_writers(file, &locked->locks, &waiter, err);
}

static mmb_status count(mmb_locked_file *locked, mmb_error *err)
{
    mmb_file *file = locked->file;
    mmb_file_state state;
    MMB_TRY(mmb_file_read_state(file, &state, err));
    locked->chunks = state.chunks;
    if (mmb_is_sealed(state))
        return mmb_read_count(file, &locked->cells_set, err);

    /* What is made of the file will get checksums, so its changed chunks must be accounted for. */
    mmb_consistency consistency;
    MMB_TRY(mmb_check_consistency(file->fd, &file->header, file->path, &consistency, err));
    if (consistency.torn)
        return MMB_FAIL(err, MMB_ERR_ABANDONED,
                        "%s: was copied while open, or left open before a restart, so it cannot be "
                        "checked; repair it first",
                        file->path);
    mmb_chunk_range suspects;
    return mmb_check_count(file, consistency.count, &locked->cells_set, &suspects, err);
}

void mmb_locked_init(mmb_locked_file *locked, mmb_file *file)
{
    locked->file = file;
    locked->locks = (mmb_locks){0};
}

mmb_status mmb_locked_lock(mmb_locked_file *locked, mmb_wait wait, mmb_error *err)
{
    const mmb_file *file = locked->file;
    if (!file->is_embedded && file->header.schema->traits.flags & MMB_TRAIT_ADDS)
        MMB_TRY(lock(locked, wait, false, err));
    return count(locked, err);
}

static mmb_status open_locked(mmb_locked_file *locked, const char *path, mmb_wait wait,
                              bool outwaits_writers, mmb_error *err)
{
    mmb_file *file = &locked->own;
    mmb_locked_init(locked, file);
    MMB_TRY(mmb_file_open(file, AT_FDCWD, path, false, err));
    mmb_file_expect_bulk(file);
    mmb_status status = lock(locked, wait, outwaits_writers, err);
    if (status == MMB_OK)
        status = count(locked, err);
    MMB_TRY(mmb_unless_overwritten(&file->mapping, status, err));

    /* The mapping and the lock are all that most need now, and a merge may have thousands. */
    if (!file->holes)
        mmb_close_fd(&file->fd);
    mmb_close_fd(&file->folder);
    return MMB_OK;
}

mmb_status mmb_locked_open(mmb_locked_file *locked, const char *path, mmb_wait wait, mmb_error *err)
{
    return open_locked(locked, path, wait, false, err);
}

mmb_status mmb_locked_open_unwritten(mmb_locked_file *locked, const char *path, mmb_wait wait,
                                     mmb_error *err)
{
    return open_locked(locked, path, wait, true, err);
}

void mmb_locked_close(mmb_locked_file *locked)
{
    mmb_locks_close(&locked->locks);
    if (locked->file == &locked->own)
        mmb_file_close(&locked->own);
}

mmb_status mmb_locked_release(mmb_locked_file *locked, mmb_status status, mmb_error *err)
{
    mmb_locks_close(&locked->locks);
    return mmb_unless_overwritten(&locked->file->mapping, status, err);
}

mmb_status mmb_locked_chunk(const mmb_locked_file *locked, uint64_t chunk, mmb_chunk_view *view,
                            mmb_error *err)
{
    mmb_verdict verdict;
    MMB_TRY(mmb_judge_chunk(locked->file, chunk, false, &verdict, view, err));
    return mmb_is_damage(verdict) ? mmb_chunk_error(locked->file, chunk, verdict, err) : MMB_OK;
}

mmb_status mmb_locked_recheck(const mmb_locked_file *locked, mmb_error *err)
{
    for (uint64_t chunk = 0; chunk < locked->chunks; chunk++) {
        mmb_chunk_view view = {0};
        const mmb_status status = mmb_locked_chunk(locked, chunk, &view, err);
        mmb_view_free(&view);
        MMB_TRY(status);
    }
    return MMB_OK;
}
