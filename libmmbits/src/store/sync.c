#include "store/sync.h"

#include "core/filesystem.h"
#include "core/system.h"
#include "store/chunks.h"
#include "store/directory.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

enum {
    FIRST_STRIPE = 1,
    MOST_TRIES = 16,
};

/* The kernel reports a failed write once, and may then treat the pages as written. */
static mmb_status sync_under_mutex(mmb_writer *writer, mmb_error *err)
{
    if (!writer->sync_error)
        writer->sync_error = mmb_sync_fd(writer->file->fd);
    return mmb_check_syncs(writer, err);
}

mmb_status mmb_sync_file(mmb_writer *writer, mmb_error *err)
{
    pthread_mutex_lock(&writer->sync_mutex);
    const mmb_status status = sync_under_mutex(writer, err);
    pthread_mutex_unlock(&writer->sync_mutex);
    return status;
}

/* Notes what each changed chunk has now, or that it is below its floor. Others may be raising that
 * floor, or starting to remove keys, so the entry is read before the cells and the state after. */
static mmb_status count_changed_chunks(mmb_writer *writer, uint64_t chunks, mmb_error *err)
{
    const mmb_file *file = writer->file;
    for (uint64_t chunk = 0; chunk < chunks && writer->changing_chunks > 0; chunk++) {
        if (writer->chunk_uses[chunk] != MMB_CHUNK_CHANGING)
            continue;
        writer->changing_chunks--;
        writer->chunk_uses[chunk] = MMB_CHUNK_DIRTY;

        mmb_file_state state;
        const uint64_t entry = atomic_load(mmb_entry_at(file, chunk));
        const uint64_t cells = writer->may_lower_cells ? 0 : mmb_count_chunk(file, chunk);
        MMB_TRY(mmb_file_read_state(file, &state, err));
        const bool missing = cells < mmb_entry_floor(entry, state);
        writer->new_floors[chunk] = missing ? MMB_CELLS_MISSING : (uint32_t)cells;
    }
    return MMB_OK;
}

/* Chunks that were cleared after they were counted must not get those counts as floors. The lock
 * keeps the epoch from changing until they are all stored. Floors can wait, so this hardly does. */
static bool lock_in_epoch(const mmb_writer *writer, uint64_t epoch)
{
    for (unsigned tries = 0; tries < MOST_TRIES; tries++) {
        if (mmb_lock_stripes(writer, FIRST_STRIPE))
            continue;
        if (mmb_epoch(writer->file) == epoch)
            return true;
        mmb_unlock_stripes(writer, FIRST_STRIPE);
        break;
    }
    return false;
}

/* Or a later sync would store them, in an epoch that they do not belong to. */
static void forget_floors(mmb_writer *writer, uint64_t chunks)
{
    memset(writer->new_floors, 0, chunks * sizeof *writer->new_floors);
}

/* A floor must never reach the disk ahead of its cells, so this follows the sync. */
static mmb_status raise_floors(mmb_writer *writer, uint64_t chunks, uint64_t epoch, mmb_error *err)
{
    const mmb_file *file = writer->file;
    if (file->header.has_directory && !lock_in_epoch(writer, epoch)) {
        forget_floors(writer, chunks);
        return MMB_OK;
    }

    mmb_status status = MMB_OK;
    for (uint64_t chunk = 0; chunk < chunks; chunk++) {
        const uint32_t floor = writer->new_floors[chunk];
        if (floor == 0)
            continue;
        writer->new_floors[chunk] = 0;
        mmb_raise_floor(file, chunk, floor);
        if (floor == MMB_CELLS_MISSING && status == MMB_OK)
            status = mmb_chunk_error(file, chunk, MMB_FOUND_CELLS_MISSING, err);
    }
    if (file->header.has_directory)
        mmb_unlock_stripes(writer, FIRST_STRIPE);
    return status;
}

mmb_status mmb_sync_changes(mmb_writer *writer, mmb_error *err)
{
    /* This comes first: in a child, the mutex may be held by a thread that is not there. */
    MMB_TRY(mmb_check_for_rollback(writer, err));
    mmb_file_state state;
    MMB_TRY(mmb_file_read_state(writer->file, &state, err));

    pthread_mutex_lock(&writer->sync_mutex);
    const uint64_t epoch = writer->file->header.has_directory ? mmb_epoch(writer->file) : 0;
    mmb_status status = count_changed_chunks(writer, state.chunks, err);
    if (status == MMB_OK)
        status = sync_under_mutex(writer, err);
    if (status == MMB_OK)
        status = mmb_check_session(writer, err);
    if (status == MMB_OK)
        status = raise_floors(writer, state.chunks, epoch, err);
    else
        forget_floors(writer, state.chunks);
    pthread_mutex_unlock(&writer->sync_mutex);
    return status;
}

mmb_status mmb_sync_folder(const mmb_file *file, mmb_error *err)
{
    char path[PATH_MAX];
    int error = snprintf(path, sizeof path, "%s", file->path) < PATH_MAX ? 0 : ENAMETOOLONG;
    bool was_link = true;
    for (int links = 0; was_link && !error; links++)
        error = links > MMB_MOST_LINKS ? ELOOP : mmb_follow_link(file->folder, path, &was_link);

    int folder = -1;
    char *slash = strrchr(path, '/');
    if (slash)
        slash[1] = '\0';
    if (!error)
        error = mmb_open_at(file->folder, slash ? path : ".", O_RDONLY | O_DIRECTORY, 0, &folder);
    if (!error)
        error = mmb_sync_folder_fd(folder);
    mmb_close_fd(&folder);

    /* Changing a file takes no right to read its folder. */
    if (error && error != EACCES)
        return MMB_FAIL_SYSTEM(err, error, "%s: cannot sync its folder", file->path);
    return MMB_OK;
}
