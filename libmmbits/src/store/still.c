#include "store/still.h"

#include "core/system.h"
#include "store/census.h"
#include "store/chunks.h"

#include <fcntl.h>

mmb_status mmb_still_open(mmb_still_file *still, const char *path, mmb_wait wait, mmb_error *err)
{
    mmb_file *file = &still->file;
    still->locks = (mmb_locks){0};
    MMB_TRY(mmb_file_open(file, AT_FDCWD, path, false, err));

    mmb_waiter waiter = mmb_waiter_for(wait, MMB_OFFLINE_WAIT_MILLISECONDS, file->path);
    MMB_TRY(mmb_locks_open(&still->locks, file->fd, false, file->path, err));
    MMB_TRY(mmb_lock_take(&still->locks, MMB_LOCK_STILL, &waiter, err));

    bool outlived;
    MMB_TRY(mmb_file_outlived_boot(file, &outlived, err));
    if (outlived)
        return MMB_FAIL(err, MMB_ERR_ABANDONED,
                        "%s: was left open before a restart, so it cannot be checked; repair it "
                        "first",
                        path);

    mmb_file_state state;
    MMB_TRY(mmb_file_read_state(file, &state, err));
    still->chunks = state.chunks;
    mmb_file_expect_bulk(file);

    /* The mapping and the lock are all that is needed now, and a merge may have thousands. */
    mmb_close_fd(&file->fd);
    mmb_close_fd(&file->folder);
    return MMB_OK;
}

void mmb_still_close(mmb_still_file *still)
{
    mmb_locks_close(&still->locks);
    mmb_file_close(&still->file);
}

mmb_status mmb_still_count(const mmb_still_file *still, uint64_t *count, mmb_error *err)
{
    const mmb_file *file = &still->file;
    return atomic_load(&file->state->busy) ? mmb_recount(file, false, count, err)
                                           : mmb_read_count(file, count, err);
}

mmb_status mmb_still_chunk(const mmb_still_file *still, uint64_t chunk, const uint8_t **bytes,
                           mmb_error *err)
{
    mmb_verdict verdict;
    MMB_TRY(mmb_look_at_chunk(&still->file, chunk, &verdict, err));
    if (mmb_is_damage(verdict))
        return mmb_chunk_error(&still->file, chunk, verdict, err);
    *bytes = verdict == MMB_FOUND_EMPTY ? NULL : mmb_chunk_bytes(&still->file, chunk);
    return MMB_OK;
}
