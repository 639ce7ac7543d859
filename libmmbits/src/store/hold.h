/* Holding stripes, which every change to a cell needs.
 *
 * A hold makes no system call, but for one look at the file's path and locks when the writer's
 * lease has run out. Whoever pauses the writers waits for as long as a lease lasts. */
#ifndef MMB_STORE_HOLD_H
#define MMB_STORE_HOLD_H

#include "core/delta.h"
#include "store/stripe.h"
#include "store/writer.h"

#define MMB_LEASE_NANOSECONDS 2000000

/* For a writer that has the exclusive lock, so that nobody can be pausing it. */
#define MMB_ENDLESS_LEASE INT64_MAX

typedef struct mmb_hold {
    mmb_stripes stripes;
    mmb_delta *delta; /* The holder counts here each cell that becomes nonzero, or zero. */
    uint64_t first_delta;
    uint64_t first_room;
} mmb_hold;

/* How many more cells of a filter the holder may set. */
static inline uint64_t mmb_hold_room(const mmb_hold *hold)
{
    const uint64_t delta = atomic_load_explicit(hold->delta, memory_order_relaxed);
    return hold->first_room - (uint64_t)mmb_cells_of_delta(delta - hold->first_delta);
}

/* Holds these stripes, or all of them if that is needed, as it is when they have less room than
 * for `cells`. After a failure there is nothing to end. */
mmb_status mmb_hold_begin(mmb_writer *writer, mmb_stripes stripes, uint64_t cells, mmb_hold *hold,
                          mmb_error *err);

/* For a call that changes nothing, and must still fail where a hold would. It never waits. */
mmb_status mmb_check_lease(mmb_writer *writer, mmb_error *err);

/* That this process opened the writer, that no sync has failed, and that the file's bytes are those
 * of the writer's own session. */
mmb_status mmb_check_session(mmb_writer *writer, mmb_error *err);

/* That too, and more. A writer that joins an older copy of the session, put back while this one was
 * idle, can take the sequences past those that this one left. */
mmb_status mmb_check_for_rollback(mmb_writer *writer, mmb_error *err);

/* MMB_ERR_REPLACED unless the path still names the file. */
mmb_status mmb_check_path(const mmb_file *file, mmb_error *err);

/* Returns once no other writer can change a cell, which lasts as long as the locks do. Those must
 * include the shared or the exclusive one. */
mmb_status mmb_pause_writers(const mmb_file *file, mmb_locks *locks, mmb_waiter *waiter,
                             mmb_error *err);

/* Calls for one key overlap their cache misses only as far as the CPU sees ahead, so the usual case
 * of a hold is inline. Its steps come first, and mmb_try_hold and mmb_hold_end last. */

MMB_INLINE bool mmb_session_goes_on(const mmb_writer *writer)
{
    const mmb_file *file = writer->file;
    return writer->locks.open && !writer->sync_error && !writer->overwritten &&
           file->state->session == writer->session && mmb_guard_holds(&file->mapping.guard);
}

MMB_INLINE bool mmb_lease_lasts(const mmb_writer *writer)
{
    return mmb_coarse_clock() < writer->lease_end;
}

MMB_INLINE void mmb_unlock_stripes(const mmb_writer *writer, mmb_stripes stripes)
{
    MMB_EACH_STRIPE (i, stripes)
        mmb_stripe_unlock(&writer->file->state->stripes[i]);
}

/* Takes all of them, or none and then gives the one that was in the way. */
MMB_INLINE mmb_stripe *mmb_lock_stripes(const mmb_writer *writer, mmb_stripes stripes)
{
    MMB_EACH_STRIPE (i, stripes) {
        mmb_stripe *stripe = &writer->file->state->stripes[i];
        if (MMB_UNLIKELY(!mmb_stripe_try_lock(stripe, writer->slot)) &&
            !mmb_stripe_lock_soon(stripe, writer->slot)) {
            mmb_unlock_stripes(writer, stripes & ((1U << i) - 1));
            return stripe;
        }
    }
    return NULL;
}

/* Otherwise there is work that needs every stripe. */
MMB_INLINE bool mmb_stripes_suffice(const mmb_writer *writer, mmb_stripes stripes, uint64_t cells)
{
    const mmb_state_sector *sector = writer->file->state;
    return !sector->stale && sector->extent == writer->extent_word &&
           sector->stripes[mmb_first_stripe(stripes)].room >= cells;
}

/* Otherwise a copy has been written over the file. */
MMB_INLINE bool mmb_echoes_match(const mmb_writer *writer, mmb_stripes stripes)
{
    MMB_EACH_STRIPE (i, stripes) {
        const uint64_t sequence = writer->file->state->stripes[i].sequence;
        if (writer->trailer->stripes[i].echo != sequence || sequence < writer->left[i].sequence)
            return false;
    }
    return true;
}

/* The echoes tell any copy that is under way, before there is a change for it to see. */
MMB_INLINE void mmb_start_hold(const mmb_writer *writer, mmb_stripes stripes, mmb_hold *hold)
{
    mmb_stripe *all = writer->file->state->stripes;
    MMB_EACH_STRIPE (i, stripes)
        atomic_store_explicit(&writer->trailer->stripes[i].echo, all[i].sequence + 1,
                              memory_order_relaxed);
    atomic_thread_fence(memory_order_release);
    mmb_stripe *first = &all[mmb_first_stripe(stripes)];
    *hold = (mmb_hold){stripes, &first->delta, first->delta, first->room};
}

/* Starts to fetch what a hold will write, which another CPU may have. */
MMB_INLINE void mmb_expect_hold(const mmb_writer *writer, mmb_stripes stripes)
{
    const mmb_trailer *trailer = writer->trailer;
    MMB_EACH_STRIPE (i, stripes) {
        mmb_fetch_to_write(&writer->file->state->stripes[i]);
        if (trailer)
            mmb_fetch_to_write(&trailer->stripes[i]);
    }
}

/* Holds these stripes, if nothing stands in the way and they have room for `cells`. */
MMB_INLINE bool mmb_try_hold(mmb_writer *writer, mmb_stripes stripes, uint64_t cells,
                             mmb_hold *hold)
{
    if (stripes == MMB_ALL_STRIPES || !mmb_session_goes_on(writer) ||
        mmb_lock_stripes(writer, stripes))
        return false;
    if (mmb_lease_lasts(writer) && mmb_stripes_suffice(writer, stripes, cells) &&
        mmb_echoes_match(writer, stripes)) {
        mmb_start_hold(writer, stripes, hold);
        return true;
    }
    mmb_unlock_stripes(writer, stripes);
    return false;
}

/* Returns `status`, that of the work done in the hold, unless the file was overwritten. */
MMB_INLINE mmb_status mmb_hold_end(mmb_writer *writer, const mmb_hold *hold, mmb_status status,
                                   mmb_error *err)
{
    const mmb_file *file = writer->file;
    mmb_stripe *all = file->state->stripes;
    const uint64_t room = hold->first_room ? mmb_hold_room(hold) : 0;
    if (hold->stripes == MMB_ALL_STRIPES)
        for (unsigned i = 0; i < MMB_STRIPES; i++)
            atomic_store_explicit(&all[i].room, room / MMB_STRIPES, memory_order_relaxed);
    else
        atomic_store_explicit(&all[mmb_first_stripe(hold->stripes)].room, room,
                              memory_order_relaxed);

    MMB_EACH_STRIPE (i, hold->stripes) {
        const uint64_t sequence = all[i].sequence + 1;
        atomic_store_explicit(&all[i].sequence, sequence, memory_order_release);
        atomic_store_explicit(&writer->left[i].sequence, sequence, memory_order_release);
        mmb_stripe_unlock(&all[i]);
    }
    return mmb_unless_overwritten(&file->mapping, status, err);
}

#endif
