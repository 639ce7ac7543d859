#include "store/writer.h"

#include "core/system.h"
#include "store/boot.h"
#include "store/census.h"
#include "store/chunks.h"
#include "store/settle.h"
#include "store/verify.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

static mmb_status check_syncs(const mmb_writer *writer, mmb_error *err)
{
    if (writer->sync_error)
        return MMB_FAIL_SYSTEM(err, writer->sync_error, "%s: cannot sync, so changes may be lost",
                               writer->file->path);
    return MMB_OK;
}

/* The kernel reports a failed write once, and may then treat the pages as written. */
static mmb_status sync_file(mmb_writer *writer, mmb_error *err)
{
    if (!writer->sync_error)
        writer->sync_error = mmb_sync_fd(writer->file->fd);
    return check_syncs(writer, err);
}

/* Whoever named the file may not have made that durable, and a synced key is lost with its name. */
static mmb_status sync_folder(const mmb_file *file, mmb_error *err)
{
    char path[PATH_MAX] = "";
    int folder = -1;
    int error = readlink(mmb_path_of_fd(file->fd).text, path, sizeof path - 1) < 0 ? errno : 0;
    char *slash = strrchr(path, '/');
    if (slash) {
        slash[1] = '\0';
        error = mmb_open_at(AT_FDCWD, path, O_RDONLY | O_DIRECTORY, 0, &folder);
    }
    if (!error)
        error = mmb_sync_fd(folder);
    mmb_close_fd(&folder);

    /* Changing a file takes no right to read its folder. */
    if (error && error != EACCES)
        return MMB_FAIL_SYSTEM(err, error, "%s: cannot sync its folder", file->path);
    return MMB_OK;
}

static mmb_status check_path(const mmb_file *file, mmb_error *err)
{
    bool current;
    MMB_TRY(mmb_file_is_current(file, &current, err));
    if (!current)
        return MMB_FAIL(err, MMB_ERR_REPLACED,
                        "%s: was replaced, moved or deleted while open for writing; keys added "
                        "since it was opened are not in the file of that name",
                        file->path);
    return MMB_OK;
}

static mmb_status check_not_inherited(const mmb_writer *writer, mmb_error *err)
{
    if (!writer->locks.open)
        return MMB_FAIL(err, MMB_ERR_ARGUMENT,
                        "%s: a forked child cannot write through its parent's handle; open the "
                        "file again",
                        writer->file->path);
    return MMB_OK;
}

static mmb_status take_turn(mmb_writer *writer, mmb_error *err)
{
    mmb_waiter waiter = mmb_waiter_for(writer->wait, MMB_WAIT_FOREVER, writer->file->path);
    return mmb_lock_take(&writer->locks, MMB_LOCK_TURN, &waiter, err);
}

static mmb_status has_other_writers(const mmb_writer *writer, bool *others, mmb_error *err)
{
    return mmb_lock_is_held(writer->locks.fd, MMB_LOCK_WRITER, writer->file->path, others, err);
}

static void store_state(const mmb_file *file, bool sealed, uint64_t chunks)
{
    atomic_store(&file->state->state,
                 mmb_state_encode(&file->header, (mmb_file_state){sealed, chunks}));
}

/* The boot word is zero whenever the state is sealed, so that a kill leaves no stray byte. */
static void mark_sealed(const mmb_file *file, uint64_t chunks)
{
    atomic_store(&file->state->boot, 0);
    store_state(file, true, chunks);
}

/* Open must be durable before any cell changes, or power loss could leave a sealed file whose
 * checksums fail. A file that is open already may be so only in memory. */
static mmb_status open_as_first(mmb_writer *writer, const mmb_open_options *options, mmb_error *err)
{
    const mmb_file *file = writer->file;
    mmb_file_state state;
    uint64_t boot;
    bool outlived;
    MMB_TRY(mmb_file_read_state(file, &state, err));
    MMB_TRY(mmb_boot_id(&boot, err));
    MMB_TRY(mmb_file_outlived_boot(file, &outlived, err));
    MMB_TRY(sync_folder(file, err));
    if (outlived)
        MMB_TRY(
            mmb_recover(&writer->space, options->report_recovery, options->recovery_context, err));

    store_state(file, false, state.chunks);
    atomic_store(&file->state->boot, boot);
    const mmb_status status = sync_file(writer, err);
    if (status != MMB_OK && state.sealed)
        mark_sealed(file, state.chunks);
    return status;
}

static mmb_status join(mmb_writer *writer, const mmb_open_options *options, mmb_error *err)
{
    const mmb_file *file = writer->file;
    MMB_TRY(mmb_space_init(&writer->space, file, err));
    writer->prepared = calloc(file->header.chunks, sizeof *writer->prepared);
    if (!writer->prepared)
        return MMB_FAIL_MEMORY(err);

    MMB_TRY(mmb_locks_open(&writer->locks, file->fd, true, file->path, err));
    MMB_TRY(take_turn(writer, err));
    MMB_TRY(check_path(file, err));
    MMB_TRY(mmb_read_count(file, &writer->cells_set, err));
    MMB_TRY(mmb_reserve(&writer->space, MMB_STATE_OFFSET, sizeof(mmb_state_sector), err));

    /* The writer lock comes last: whoever sees it may take the file to be durably open. */
    bool others;
    MMB_TRY(has_other_writers(writer, &others, err));
    if (!others)
        MMB_TRY(open_as_first(writer, options, err));
    MMB_TRY(mmb_settle_count(file, err));
    mmb_waiter waiter = mmb_waiter_for(writer->wait, MMB_WAIT_FOREVER, file->path);
    MMB_TRY(mmb_lock_take(&writer->locks, MMB_LOCK_WRITER, &waiter, err));
    return writer->keeps_turn ? MMB_OK : mmb_lock_drop(&writer->locks, MMB_LOCK_TURN, err);
}

static void release(mmb_writer *writer)
{
    mmb_locks_close(&writer->locks);
    mmb_space_free(&writer->space);
    free(writer->prepared);
}

mmb_status mmb_writer_open(mmb_writer *writer, mmb_file *file, const mmb_open_options *options,
                           mmb_error *err)
{
    *writer = (mmb_writer){.file = file,
                           .wait = options->wait,
                           .keeps_turn = options->flags & MMB_OPEN_EXCLUSIVE,
                           .mutex = PTHREAD_MUTEX_INITIALIZER};
    const mmb_status status = join(writer, options, err);
    if (status != MMB_OK)
        release(writer);
    return status;
}

static mmb_status seal(mmb_writer *writer, mmb_error *err)
{
    const mmb_file *file = writer->file;
    mmb_file_state state;
    MMB_TRY(mmb_file_read_state(file, &state, err));
    MMB_TRY(mmb_settle_count(file, err));
    MMB_TRY(mmb_settle_table(&writer->space, err));

    /* Sealed must not reach the disk ahead of what it vouches for. */
    MMB_TRY(sync_file(writer, err));
    mark_sealed(file, state.chunks);
    return sync_file(writer, err);
}

/* Dropping the writer lock and looking for others both fall within the turn, so of writers that
 * close together exactly one finds itself the last. */
static mmb_status leave(mmb_writer *writer, bool *sealed, mmb_error *err)
{
    bool others;
    MMB_TRY(check_syncs(writer, err));
    if (!writer->keeps_turn)
        MMB_TRY(take_turn(writer, err));
    MMB_TRY(mmb_lock_drop(&writer->locks, MMB_LOCK_WRITER, err));
    MMB_TRY(has_other_writers(writer, &others, err));
    if (!others)
        MMB_TRY(seal(writer, err));
    *sealed = !others;
    return check_path(writer->file, err);
}

mmb_status mmb_writer_close(mmb_writer *writer, mmb_error *err)
{
    mmb_status status = MMB_OK;
    if (writer->locks.open) {
        bool sealed = false;
        status = leave(writer, &sealed, err);
        if (status == MMB_ERR_BUSY && check_path(writer->file, err) != MMB_OK)
            status = MMB_ERR_REPLACED;

        /* However that went, the keys are still worth syncing, and others need not wait for it. */
        mmb_locks_close(&writer->locks);
        if (!sealed && sync_file(writer, err) != MMB_OK)
            status = MMB_ERR_SYSTEM;
    }
    release(writer);
    return status;
}

mmb_status mmb_writer_sync(mmb_writer *writer, mmb_error *err)
{
    MMB_TRY(check_not_inherited(writer, err));
    pthread_mutex_lock(&writer->mutex);
    const mmb_status status = sync_file(writer, err);
    pthread_mutex_unlock(&writer->mutex);
    MMB_TRY(status);
    return check_path(writer->file, err);
}

static mmb_status start_changing(mmb_writer *writer, mmb_error *err)
{
    const mmb_file *file = writer->file;
    if (!writer->keeps_turn)
        MMB_TRY(check_path(file, err));
    MMB_TRY(mmb_settle_count(file, err));
    MMB_TRY(mmb_read_count(file, &writer->cells_set, err));

    /* The fence keeps every change to a cell behind the flag. */
    atomic_store_explicit(&file->state->busy, 1, memory_order_relaxed);
    atomic_thread_fence(memory_order_release);
    return MMB_OK;
}

static mmb_status give_up_turn(mmb_writer *writer, mmb_status status, mmb_error *err)
{
    if (!writer->keeps_turn) {
        const mmb_status dropped =
            mmb_lock_drop(&writer->locks, MMB_LOCK_TURN, status == MMB_OK ? err : NULL);
        status = status == MMB_OK ? dropped : status;
    }
    pthread_mutex_unlock(&writer->mutex);
    return status;
}

mmb_status mmb_begin_turn(mmb_writer *writer, mmb_error *err)
{
    /* This comes first: in a child, the mutex may be held by a thread that is not there. */
    MMB_TRY(check_not_inherited(writer, err));
    pthread_mutex_lock(&writer->mutex);
    mmb_status status = check_syncs(writer, err);
    if (status == MMB_OK && !writer->keeps_turn)
        status = take_turn(writer, err);
    if (status == MMB_OK)
        status = start_changing(writer, err);
    return status == MMB_OK ? MMB_OK : give_up_turn(writer, status, err);
}

mmb_status mmb_end_turn(mmb_writer *writer, mmb_status status, mmb_error *err)
{
    const mmb_file *file = writer->file;
    atomic_store_explicit(&file->state->count, mmb_count_encode(&file->header, writer->cells_set),
                          memory_order_release);
    atomic_store_explicit(&file->state->busy, 0, memory_order_release);
    return give_up_turn(writer, status, err);
}

mmb_status mmb_grow(mmb_writer *writer, uint64_t chunks, mmb_error *err)
{
    const mmb_file *file = writer->file;
    mmb_file_state state;
    MMB_TRY(mmb_file_read_state(file, &state, err));
    if (chunks <= state.chunks)
        return MMB_OK;

    /* After power loss, a state that promises more than the file has would not open. */
    MMB_TRY(mmb_extend(file, state.chunks, chunks, err));
    MMB_TRY(sync_file(writer, err));
    store_state(file, false, chunks);
    return MMB_OK;
}

mmb_status mmb_prepare(mmb_writer *writer, uint64_t chunk, mmb_error *err)
{
    if (writer->prepared[chunk])
        return MMB_OK;
    const mmb_file *file = writer->file;
    const mmb_header *header = &file->header;
    MMB_TRY(mmb_grow(writer, chunk + 1, err));

    /* Sealing will vouch for all of the chunk, so this is the last chance to see damage. */
    mmb_verdict verdict;
    MMB_TRY(mmb_look_closely(file, chunk, &verdict, err));
    if (mmb_is_damage(verdict))
        return mmb_chunk_error(file, chunk, verdict, err);

    MMB_TRY(mmb_reserve(&writer->space, mmb_chunk_offset(header, chunk),
                        mmb_chunk_size(header, chunk), err));
    if (verdict == MMB_FOUND_EMPTY)
        MMB_TRY(mmb_load_chunk(file, chunk, err));
    MMB_TRY(mmb_store_entry(&writer->space, chunk, mmb_dirty_entry(header, chunk), err));
    atomic_thread_fence(memory_order_release);

    writer->prepared[chunk] = true;
    writer->prepared_count++;
    return MMB_OK;
}
