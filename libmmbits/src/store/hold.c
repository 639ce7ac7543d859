#include "store/hold.h"

#include "store/count.h"
#include "store/settle.h"

static const char changing[] = "another process is in the middle of changing it";

mmb_status mmb_check_path(const mmb_file *file, mmb_error *err)
{
    struct statx now;
    MMB_TRY(mmb_identify(file->folder, file->path, file->path, &now, err));
    if (!mmb_same_file(&now, &file->identity))
        return MMB_FAIL(err, MMB_ERR_REPLACED,
                        "%s: was replaced, moved or deleted while open for writing; keys added "
                        "since it was opened are not in the file of that name",
                        file->path);
    return MMB_OK;
}

/* For a writer that cannot go on: says why. */
static mmb_status end_session(mmb_writer *writer, mmb_error *err)
{
    const char *path = writer->file->path;
    if (!writer->locks.open)
        return MMB_FAIL(err, MMB_ERR_ARGUMENT,
                        "%s: a forked child cannot write through its parent's handle; open the "
                        "file again",
                        path);
    MMB_TRY(mmb_check_syncs(writer, err));

    /* New writers must not take this one for a sign that the file is live. */
    if (!atomic_exchange(&writer->overwritten, true))
        mmb_locks_drop_all(&writer->locks);
    return mmb_fail_overwritten(path, err);
}

mmb_status mmb_check_session(mmb_writer *writer, mmb_error *err)
{
    for (unsigned i = 0; i < MMB_STRIPES; i++) {
        const uint64_t left = writer->left[i].sequence;
        if (writer->file->state->stripes[i].sequence < left)
            return end_session(writer, err);
    }
    return mmb_session_goes_on(writer) ? MMB_OK : end_session(writer, err);
}

/* All that a writer has prepared stays so until the seal. */
static bool preparations_stand(const mmb_writer *writer)
{
    const mmb_file *file = writer->file;
    const uint64_t durable_extent = writer->durable_extent;
    const bool may_lower_cells = writer->may_lower_cells;
    mmb_file_state state;
    uint64_t extent;
    if (mmb_state_decode(&file->header, file->state->state, &state) && may_lower_cells &&
        !state.falling)
        return false;
    if (mmb_extent_decode(&file->header, file->state->extent, &extent) && extent < durable_extent)
        return false;
    for (uint64_t chunk = 0; chunk < writer->prepared_end; chunk++)
        if (writer->chunk_uses[chunk] != MMB_CHUNK_UNPREPARED &&
            mmb_entry_tag(*mmb_entry_at(file, chunk)) != MMB_TAG_DIRTY)
            return false;
    return true;
}

mmb_status mmb_check_for_rollback(mmb_writer *writer, mmb_error *err)
{
    MMB_TRY(mmb_check_session(writer, err));
    const uint64_t last_join = writer->file->state->last_join;
    if (last_join != writer->last_join && !preparations_stand(writer))
        return end_session(writer, err);
    writer->last_join = last_join;
    return MMB_OK;
}

/* Renews the lease, unless *pauser says that a process has paused the writers. */
static mmb_status try_renewing(mmb_writer *writer, pid_t *pauser, mmb_error *err)
{
    /* A pause that this misses begins after this reading, and so outwaits the lease. */
    const int64_t now = mmb_coarse_clock();
    MMB_TRY(mmb_check_for_rollback(writer, err));
    MMB_TRY(mmb_check_path(writer->file, err));
    MMB_TRY(mmb_lock_holder(writer->locks.fd, MMB_LOCK_PAUSE, writer->file->path, pauser, err));
    if (!*pauser)
        writer->lease_end = now + MMB_LEASE_NANOSECONDS;
    return MMB_OK;
}

mmb_status mmb_check_lease(mmb_writer *writer, mmb_error *err)
{
    if (!mmb_session_goes_on(writer))
        return end_session(writer, err);
    pid_t pauser;
    return mmb_lease_lasts(writer) ? MMB_OK : try_renewing(writer, &pauser, err);
}

/* A dead slot stays dead: a session gives each out once, until 2^31 writers have joined it. */
static mmb_status attend_to_holder(mmb_writer *writer, mmb_stripe *stripe, mmb_waiter *waiter,
                                   mmb_error *err)
{
    MMB_TRY(mmb_check_session(writer, err));
    const uint32_t lock = atomic_load(&stripe->lock);
    const uint32_t slot = lock & ~MMB_STRIPE_SLEEPER;
    if (lock == 0 || slot == writer->slot)
        return MMB_OK;

    /* Only damage leaves a lock that names a lower slot. */
    pid_t holder = 0;
    if (slot >= MMB_FIRST_SLOT)
        MMB_TRY(mmb_slot_holder(writer->locks.fd, slot, writer->file->path, &holder, err));
    if (holder)
        return mmb_keep_waiting(waiter, changing, holder, err);
    if (mmb_stripe_take_over(stripe, slot, writer->slot)) {
        uint64_t exact = MMB_COUNT_EXACT;
        atomic_compare_exchange_strong(&writer->file->state->stale, &exact, MMB_COUNT_LOWER_BOUND);
        mmb_stripe_unlock(stripe);
    }
    return MMB_OK;
}

/* Nothing is held while it waits for long, since the caller's callback may start another change. */
static mmb_status lock_under_lease(mmb_writer *writer, mmb_stripes *stripes, uint64_t cells,
                                   mmb_error *err)
{
    mmb_waiter waiter = mmb_waiter_for(writer->wait, MMB_WAIT_FOREVER, writer->file->path);
    for (;;) {
        if (!mmb_session_goes_on(writer))
            return end_session(writer, err);
        mmb_stripe *taken = mmb_lock_stripes(writer, *stripes);
        if (taken) {
            MMB_TRY(attend_to_holder(writer, taken, &waiter, err));
            continue;
        }

        /* Renewing with the stripes in hand, or one who always waits too long would starve. */
        pid_t pauser = 0;
        const mmb_status status = mmb_session_goes_on(writer) && mmb_lease_lasts(writer)
                                      ? MMB_OK
                                      : try_renewing(writer, &pauser, err);
        if (status == MMB_OK && !pauser &&
            (*stripes == MMB_ALL_STRIPES || mmb_stripes_suffice(writer, *stripes, cells)))
            return MMB_OK;

        mmb_unlock_stripes(writer, *stripes);
        MMB_TRY(status);
        if (pauser)
            MMB_TRY(mmb_back_off(&waiter, "another process is merging it, or has it to itself",
                                 pauser, err));
        else
            *stripes = MMB_ALL_STRIPES;
    }
}

static mmb_status find_trailer(mmb_writer *writer, mmb_error *err)
{
    const mmb_file *file = writer->file;
    const uint64_t word = file->state->extent;
    uint64_t extent;
    mmb_file_state state;
    struct stat status;
    MMB_TRY(mmb_file_read_state(file, &state, err));
    MMB_TRY(mmb_file_status(file->fd, file->path, &status, err));
    if (!mmb_extent_decode(&file->header, word, &extent) || extent < state.chunks ||
        (uint64_t)status.st_size < mmb_open_file_length(&file->header, extent))
        return end_session(writer, err);

    MMB_TRY(mmb_file_cover(file, extent, err));
    writer->extent_word = word;
    writer->extent = extent;
    writer->trailer = mmb_trailer_at(file, extent);
    return MMB_OK;
}

static mmb_status check_echoes(mmb_writer *writer, mmb_stripes stripes, mmb_error *err)
{
    const mmb_state_sector *sector = writer->file->state;
    if (sector->extent != writer->extent_word)
        MMB_TRY(find_trailer(writer, err));

    /* A holder that died had raised its echoes, or was moving the trailer. */
    if (sector->stale)
        MMB_EACH_STRIPE (i, stripes) {
            mmb_word *echo = &writer->trailer->stripes[i].echo;
            if (*echo == sector->stripes[i].sequence + 1 || *echo == 0)
                *echo = sector->stripes[i].sequence;
        }
    return mmb_echoes_match(writer, stripes) ? MMB_OK : end_session(writer, err);
}

/* For a holder of every stripe, who goes by the whole file's count. */
static mmb_status mend_count_and_measure_room(mmb_writer *writer, uint64_t *room, mmb_error *err)
{
    const mmb_file *file = writer->file;
    mmb_state_sector *sector = file->state;
    uint64_t count;
    MMB_TRY(mmb_read_count(file, &count, err));
    if (sector->stale) {
        const uint64_t believed = count;
        MMB_TRY(mmb_settle_count(&writer->space, mmb_staleness_of(sector), &count, err));
        mmb_add_to_delta(&sector->stripes[0].delta, (int64_t)(count - believed));
        sector->stale = MMB_COUNT_EXACT;
    }
    uint64_t limit = file->header.set_limit;
    if (file->header.has_directory && !mmb_limit_decode(&file->header, sector->limit, &limit))
        limit = 0;
    *room = limit - mmb_min(count, limit);
    return MMB_OK;
}

mmb_status mmb_hold_begin(mmb_writer *writer, mmb_stripes stripes, uint64_t cells, mmb_hold *hold,
                          mmb_error *err)
{
    uint64_t room = 0;
    MMB_TRY(lock_under_lease(writer, &stripes, cells, err));
    mmb_status status = check_echoes(writer, stripes, err);
    if (status == MMB_OK && stripes == MMB_ALL_STRIPES)
        status = mend_count_and_measure_room(writer, &room, err);
    if (status != MMB_OK) {
        mmb_unlock_stripes(writer, stripes);
        return status;
    }

    mmb_start_hold(writer, stripes, hold);
    if (stripes == MMB_ALL_STRIPES)
        hold->first_room = room;
    return MMB_OK;
}

mmb_status mmb_pause_writers(const mmb_file *file, mmb_locks *locks, mmb_waiter *waiter,
                             mmb_error *err)
{
    /* None can join meanwhile, so if there are none there is nothing to do. */
    bool has_writers;
    MMB_TRY(mmb_lock_is_held(locks->fd, MMB_LOCK_WRITER, file->path, &has_writers, err));
    if (!has_writers)
        return MMB_OK;

    MMB_TRY(mmb_lock_take(locks, MMB_LOCK_PAUSE, waiter, err));
    const int64_t leases_end = mmb_coarse_clock() + MMB_LEASE_NANOSECONDS;
    while (mmb_coarse_clock() < leases_end)
        (void)nanosleep(&(struct timespec){.tv_nsec = MMB_LEASE_NANOSECONDS / 4}, NULL);
    atomic_thread_fence(memory_order_seq_cst);

    /* Whoever takes a stripe from here on will find the pause, so each need be free only once. */
    for (unsigned i = 0; i < MMB_STRIPES; i++) {
        const mmb_stripe *stripe = &file->state->stripes[i];
        for (uint32_t slot; (slot = mmb_stripe_holder(stripe));) {
            pid_t holder;
            MMB_TRY(mmb_slot_holder(locks->fd, slot, file->path, &holder, err));
            if (!holder)
                break;
            if (mmb_stripe_holder(stripe) == slot)
                MMB_TRY(mmb_back_off(waiter, changing, holder, err));
        }
    }
    return MMB_OK;
}
