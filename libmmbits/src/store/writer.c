/* Joining and leaving a file's writers. The first begins a session, and the last seals the file. */
#include "store/writer.h"

#include "core/system.h"
#include "store/chunks.h"
#include "store/count.h"
#include "store/hold.h"
#include "store/settle.h"
#include "store/sync.h"
#include "store/torn.h"

#include <errno.h>
#include <mmbits/system.h>
#include <sys/random.h>

static mmb_status has_other_writers(const mmb_writer *writer, bool *others, mmb_error *err)
{
    return mmb_lock_is_held(writer->locks.fd, MMB_LOCK_WRITER, writer->file->path, others, err);
}

/* Leaves the whole count in the count word, and nothing of any session. Until the caller clears
 * `stale`, a kill leaves a file that has to be counted, and nothing worse. */
static void clear_session(const mmb_file *file, uint64_t count)
{
    mmb_state_sector *sector = file->state;
    sector->stale = MMB_COUNT_UNKNOWN;
    sector->count = mmb_count_encode(&file->header, count);
    sector->extent = 0;
    sector->session = 0;
    sector->last_join = 0;
    sector->limit = 0;
    for (unsigned i = 0; i < MMB_STRIPES; i++) {
        mmb_stripe *stripe = &sector->stripes[i];
        stripe->lock = 0;
        stripe->sequence = 0;
        stripe->delta = 0;
        stripe->room = 0;
    }
}

/* These are zero whenever the state is sealed, so that a kill leaves no stray byte. */
static void mark_sealed(const mmb_file *file, uint64_t chunks)
{
    file->state->origin = 0;
    file->state->stale = MMB_COUNT_EXACT;
    mmb_file_write_state(file, (mmb_file_state){MMB_STATE_SEALED, chunks, false});
}

/* Leaves in *state and *count what the next session starts from. */
static mmb_status recover(mmb_writer *writer, const mmb_open_options *options,
                          mmb_file_state *state, uint64_t *count, mmb_error *err)
{
    const mmb_file *file = writer->file;
    mmb_consistency consistency;
    MMB_TRY(mmb_check_consistency(file->fd, &file->header, file->path, &consistency, err));
    if (consistency.open_elsewhere)
        return MMB_FAIL(err, MMB_ERR_ABANDONED,
                        "%s: is open for writing through another mount, name or machine, or was "
                        "left so, and its file system cannot tell which; once it has no writer, "
                        "run 'mmbits repair' on it",
                        file->path);
    MMB_TRY(mmb_reserve(&writer->space, MMB_STATE_OFFSET, sizeof(mmb_state_sector), err));
    if (consistency.torn && consistency.falling && !state->falling) {
        state->falling = true;
        mmb_file_write_state(file, *state);
    }
    if (consistency.torn)
        MMB_TRY(
            mmb_recover(&writer->space, options->report_recovery, options->recovery_context, err));

    const mmb_status status = mmb_settle_count(&writer->space, consistency.count, count, err);
    if (status == MMB_ERR_DAMAGED)
        MMB_TRY(mmb_sync_file(writer, err));
    return status;
}

/* Open must be durable before any cell changes, or power loss could leave a sealed file whose
 * checksums fail. A file that is open already may be so only in memory. */
static mmb_status mark_open(mmb_writer *writer, mmb_file_state state, uint64_t count,
                            mmb_error *err)
{
    const mmb_file *file = writer->file;
    mmb_state_sector *sector = file->state;
    uint64_t origin;
    uint64_t random;
    MMB_TRY(mmb_origin_of(file->fd, MMB_STATE_OPEN, file->path, &origin, err));
    if (getentropy(&random, sizeof random) != 0)
        return MMB_FAIL_SYSTEM(err, errno, "%s: cannot draw a random number", file->path);
    MMB_TRY(mmb_sync_folder(file, err));
    MMB_TRY(mmb_unless_overwritten(&file->mapping, MMB_OK, err));

    mmb_file_write_state(file, (mmb_file_state){MMB_STATE_OPEN, state.chunks, state.falling});
    clear_session(file, count);
    sector->origin = origin;
    /* A copy must not find its sequences in a later session's trailer. */
    sector->session = random >> 1 | 1;
    for (unsigned i = 0; i < MMB_STRIPES; i++)
        sector->stripes[i].sequence = sector->session;
    sector->stale = MMB_COUNT_EXACT;
    return mmb_sync_file(writer, err);
}

static mmb_status add_trailer(mmb_writer *writer, uint64_t chunks, mmb_error *err)
{
    const mmb_file *file = writer->file;
    MMB_TRY(mmb_unless_overwritten(&file->mapping, MMB_OK, err));
    MMB_TRY(mmb_cut_back(file, err));
    MMB_TRY(mmb_extend(&writer->space, chunks, chunks, err));
    for (unsigned i = 0; i < MMB_STRIPES; i++)
        mmb_trailer_at(file, chunks)->stripes[i].echo = file->state->stripes[i].sequence;
    file->state->extent = mmb_extent_encode(&file->header, chunks);
    return MMB_OK;
}

static mmb_status begin_session(mmb_writer *writer, const mmb_open_options *options, mmb_error *err)
{
    const mmb_file *file = writer->file;
    mmb_file_state state;
    uint64_t count;
    MMB_TRY(mmb_file_read_state(file, &state, err));
    MMB_TRY(mmb_read_count(file, &count, err));
    if (!mmb_is_sealed(state))
        MMB_TRY(recover(writer, options, &state, &count, err));
    MMB_TRY(mmb_reserve(&writer->space, MMB_STATE_OFFSET, sizeof(mmb_state_sector), err));

    const uint64_t state_word = file->state->state;
    mmb_status status = mark_open(writer, state, count, err);
    if (status == MMB_OK)
        status = add_trailer(writer, state.chunks, err);

    /* A full disk should leave a sealed file sealed. After a failed sync, it has no trailer. */
    if (status != MMB_OK && mmb_is_sealed(state) && file->state->state != state_word &&
        mmb_guard_holds(&file->mapping.guard) && mmb_cut_back(file, NULL) == MMB_OK &&
        (writer->sync_error || mmb_sync_file(writer, NULL) == MMB_OK)) {
        clear_session(file, count);
        mark_sealed(file, state.chunks);
    }
    return status;
}

/* Takes the exclusive lock at a moment when any other writers are ones that this can join. */
static mmb_status lock_to_join(mmb_writer *writer, mmb_waiter *waiter, bool *others, mmb_error *err)
{
    const mmb_file *file = writer->file;
    for (;;) {
        mmb_file_state state;
        MMB_TRY(mmb_lock_take(&writer->locks, MMB_LOCK_EXCLUSIVE, waiter, err));
        MMB_TRY(mmb_check_path(file, err));
        MMB_TRY(mmb_unless_overwritten(&file->mapping, MMB_OK, err));
        MMB_TRY(has_other_writers(writer, others, err));
        MMB_TRY(mmb_file_read_state(file, &state, err));
        mmb_consistency consistency = {0};
        if (*others)
            MMB_TRY(mmb_check_consistency(file->fd, &file->header, file->path, &consistency, err));
        if (!*others || (state.tag == MMB_STATE_OPEN && !consistency.torn))
            return MMB_OK;

        pid_t holder;
        MMB_TRY(mmb_lock_drop(&writer->locks, MMB_LOCK_EXCLUSIVE, err));
        MMB_TRY(mmb_lock_holder(writer->locks.fd, MMB_LOCK_WRITER, file->path, &holder, err));
        MMB_TRY(mmb_back_off(waiter,
                             consistency.open_elsewhere
                                 ? "it is open for writing through another mount or machine"
                             : state.tag != MMB_STATE_OPEN_0_1
                                 ? "it was overwritten under a writer that has not yet closed it"
                                 : "mmbits 0.1 has it open for writing",
                             holder, err));
    }
}

static mmb_status take_slot(mmb_writer *writer, mmb_error *err)
{
    mmb_word *last_join = &writer->file->state->last_join;
    writer->slot = (uint32_t)*last_join;
    for (pid_t holder = MMB_UNKNOWN_HOLDER; holder;) {
        const uint32_t last = writer->slot;
        writer->slot = last < MMB_FIRST_SLOT || last >= MMB_LAST_SLOT ? MMB_FIRST_SLOT : last + 1;
        MMB_TRY(mmb_slot_holder(writer->locks.fd, writer->slot, writer->file->path, &holder, err));
    }
    /* With the time in it, a join of an older copy does not repeat a word that others have seen. */
    *last_join = writer->last_join = (uint64_t)(mmb_coarse_clock() / 1000000) << 32 | writer->slot;
    return mmb_slot_take(&writer->locks, writer->slot, err);
}

static mmb_status join(mmb_writer *writer, const mmb_open_options *options, mmb_error *err)
{
    const mmb_file *file = writer->file;
    MMB_TRY(mmb_space_init(&writer->space, file, err));
    writer->chunk_uses = mmb_zeros_new(file->header.chunks * sizeof *writer->chunk_uses);
    writer->new_floors = mmb_zeros_new(file->header.chunks * sizeof *writer->new_floors);
    if (!writer->chunk_uses || !writer->new_floors)
        return MMB_FAIL_MEMORY(err);

    bool others;
    mmb_waiter waiter = mmb_waiter_for(writer->wait, MMB_WAIT_FOREVER, file->path);
    MMB_TRY(
        mmb_locks_open(&writer->locks, file->fd, file->folder, file->path, true, file->path, err));
    MMB_TRY(lock_to_join(writer, &waiter, &others, err));
    if (!others)
        MMB_TRY(begin_session(writer, options, err));
    writer->session = file->state->session;

    /* The writer lock comes last: whoever sees it may take the file to be durably open. */
    MMB_TRY(take_slot(writer, err));
    MMB_TRY(mmb_lock_take(&writer->locks, MMB_LOCK_WRITER, &waiter, err));
    if (!(options->flags & MMB_OPEN_EXCLUSIVE))
        return mmb_lock_drop(&writer->locks, MMB_LOCK_EXCLUSIVE, err);
    writer->lease_end = MMB_ENDLESS_LEASE;
    return mmb_pause_writers(file, &writer->locks, &waiter, err);
}

static void release(mmb_writer *writer)
{
    const uint64_t chunks = writer->file->header.chunks;
    mmb_locks_close(&writer->locks);
    mmb_space_free(&writer->space);
    mmb_zeros_free(writer->chunk_uses, chunks * sizeof *writer->chunk_uses);
    mmb_zeros_free(writer->new_floors, chunks * sizeof *writer->new_floors);
}

mmb_status mmb_writer_open(mmb_writer *writer, mmb_file *file, const mmb_open_options *options,
                           mmb_error *err)
{
    *writer = (mmb_writer){.file = file,
                           .wait = options->wait,
                           .extent_word = UINT64_MAX,
                           .sync_mutex = PTHREAD_MUTEX_INITIALIZER};
    const mmb_status status = join(writer, options, err);
    if (status != MMB_OK)
        release(writer);
    return status;
}

static mmb_status disown(mmb_file *file, mmb_locks *locks, mmb_error *err)
{
    mmb_waiter waiter = mmb_waiter_for((mmb_wait){0}, MMB_OFFLINE_WAIT_MILLISECONDS, file->path);
    mmb_consistency consistency;
    MMB_TRY(mmb_check_consistency(file->fd, &file->header, file->path, &consistency, err));
    if (!consistency.open_elsewhere)
        return MMB_OK;

    MMB_TRY(mmb_locks_open(locks, file->fd, file->folder, file->path, true, file->path, err));
    MMB_TRY(mmb_lock_take(locks, MMB_LOCK_EXCLUSIVE, &waiter, err));
    MMB_TRY(mmb_check_consistency(file->fd, &file->header, file->path, &consistency, err));
    if (!consistency.open_elsewhere || consistency.has_writers)
        return MMB_OK;

    const uint64_t origin = MMB_UNKNOWN_ORIGIN;
    const int error = mmb_write_at(file->fd, &origin, sizeof origin,
                                   MMB_STATE_OFFSET + offsetof(mmb_state_sector, origin));
    return error ? MMB_FAIL_SYSTEM(err, error, "%s: cannot write", file->path) : MMB_OK;
}

mmb_status mmb_mark_abandoned(const char *path, mmb_error *err)
{
    mmb_file file;
    mmb_locks locks = {0};
    mmb_status status = mmb_file_open(&file, AT_FDCWD, path, true, err);
    if (status == MMB_OK)
        status = disown(&file, &locks, err);
    mmb_locks_close(&locks);
    mmb_file_close(&file);
    return status;
}

static mmb_status seal(mmb_writer *writer, mmb_error *err)
{
    const mmb_file *file = writer->file;
    /* A clean entry is a floor too, so it must not reach the disk ahead of its chunk. */
    MMB_TRY(mmb_sync_file(writer, err));

    /* The hold takes over from any dead writer, and looks for signs of an older copy. */
    mmb_hold hold;
    uint64_t count;
    MMB_TRY(mmb_hold_begin(writer, MMB_ALL_STRIPES, 0, &hold, err));
    MMB_TRY(mmb_hold_end(writer, &hold, MMB_OK, err));
    MMB_TRY(mmb_settle_count(&writer->space, MMB_COUNT_EXACT, &count, err));
    MMB_TRY(mmb_settle_table(&writer->space, err));

    mmb_file_state state;
    MMB_TRY(mmb_check_session(writer, err));
    MMB_TRY(mmb_file_read_state(file, &state, err));
    clear_session(file, count);
    MMB_TRY(mmb_cut_back(file, err));

    /* Sealed must not reach the disk ahead of what it vouches for. */
    MMB_TRY(mmb_sync_file(writer, err));
    if (!mmb_guard_holds(&file->mapping.guard) || file->state->stale != MMB_COUNT_UNKNOWN)
        return mmb_fail_overwritten(file->path, err);
    mark_sealed(file, state.chunks);
    return mmb_sync_file(writer, err);
}

/* Writers look for others and drop their own lock under the exclusive one, so of those that close
 * together exactly one finds itself the last. */
static mmb_status leave(mmb_writer *writer, bool *synced, mmb_error *err)
{
    bool others;
    MMB_TRY(mmb_check_for_rollback(writer, err));
    MMB_TRY(has_other_writers(writer, &others, err));
    if (others) {
        MMB_TRY(mmb_sync_changes(writer, err));
        *synced = true;
    }

    mmb_waiter waiter = mmb_waiter_for(writer->wait, MMB_WAIT_FOREVER, writer->file->path);
    MMB_TRY(mmb_lock_take(&writer->locks, MMB_LOCK_EXCLUSIVE, &waiter, err));
    writer->lease_end = MMB_ENDLESS_LEASE;
    MMB_TRY(has_other_writers(writer, &others, err));
    if (others)
        return mmb_lock_drop(&writer->locks, MMB_LOCK_WRITER, err);

    const mmb_status status = seal(writer, err);
    *synced = status == MMB_OK;
    return status;
}

mmb_status mmb_writer_close(mmb_writer *writer, mmb_error *err)
{
    mmb_status status = MMB_OK;
    if (writer->locks.open) {
        bool synced = false;
        status = leave(writer, &synced, err);
        status = mmb_unless_overwritten(&writer->file->mapping, status, err);
        if (status == MMB_OK || status == MMB_ERR_BUSY) {
            const mmb_status named = mmb_check_path(writer->file, err);
            status = named == MMB_OK ? status : named;
        }

        /* However that went, the keys are still worth syncing, and others need not wait for it. */
        mmb_locks_close(&writer->locks);
        if (!synced && mmb_sync_file(writer, err) != MMB_OK)
            status = MMB_ERR_SYSTEM;
    }
    release(writer);
    return status;
}
