/* The guards that the linker's --wrap can reach. stand_in.h has the inline ones. */
#include "guards.h"

#include "store/count.h"
#include "store/settle.h"
#include "store/stripe.h"
#include "store/writer.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool is_removed(const char *guard)
{
    const char *removed = getenv("WITHOUT_GUARD");
    return removed && strcmp(removed, guard) == 0;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names. */
#define DECLARE_WRAPPED(name) __typeof__(name) __real_##name, __wrap_##name

DECLARE_WRAPPED(mmb_stripe_take_over);
bool __wrap_mmb_stripe_take_over(mmb_stripe *stripe, uint32_t dead_slot, uint32_t slot)
{
    return !is_removed("takeover") && __real_mmb_stripe_take_over(stripe, dead_slot, slot);
}

DECLARE_WRAPPED(mmb_settle_count);
mmb_status __wrap_mmb_settle_count(mmb_space *space, mmb_staleness staleness, uint64_t *count,
                                   mmb_error *err)
{
    if (staleness == MMB_COUNT_LOWER_BOUND && is_removed("recount"))
        return mmb_read_count(space->file, count, err);
    return __real_mmb_settle_count(space, staleness, count, err);
}

DECLARE_WRAPPED(mmb_slot_take);
mmb_status __wrap_mmb_slot_take(mmb_locks *locks, uint32_t slot, mmb_error *err)
{
    return is_removed("slot-lock") ? MMB_OK : __real_mmb_slot_take(locks, slot, err);
}

DECLARE_WRAPPED(mmb_writer_open);
mmb_status __wrap_mmb_writer_open(mmb_writer *writer, mmb_file *file,
                                  const mmb_open_options *options, mmb_error *err)
{
    const mmb_status status = __real_mmb_writer_open(writer, file, options, err);
    if (status != MMB_OK || !is_removed("unique-slots"))
        return status;
    /* Even, so that the slot which the next writer takes first is nobody else's. */
    writer->slot = MMB_FIRST_SLOT + 2 * (uint32_t)getpid();
    file->state->last_join = writer->slot;
    return mmb_slot_take(&writer->locks, writer->slot, err);
}

DECLARE_WRAPPED(mmb_lock_take);
mmb_status __wrap_mmb_lock_take(mmb_locks *locks, mmb_lock_kind kind, mmb_waiter *waiter,
                                mmb_error *err)
{
    if ((kind == MMB_LOCK_WRITER && is_removed("writer-lock")) ||
        (kind == MMB_LOCK_EXCLUSIVE && is_removed("exclusive-lock")) ||
        (kind == MMB_LOCK_PAUSE && is_removed("pause-lock")))
        return MMB_OK;
    return __real_mmb_lock_take(locks, kind, waiter, err);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
