/* The lock word of a stripe: a futex that names its holder's slot. */
#ifndef MMB_STORE_STRIPE_H
#define MMB_STORE_STRIPE_H

#include "format/words.h"

/* A set of stripes, as bits. */
typedef unsigned mmb_stripes;
#define MMB_ALL_STRIPES ((1U << MMB_STRIPES) - 1)

/* Visits the index of each stripe of a set, in ascending order. */
#define MMB_EACH_STRIPE(index, stripes)                                                            \
    for (unsigned(index), left_ = (stripes); left_ && ((index) = mmb_first_stripe(left_), true);   \
         left_ &= left_ - 1)

static inline unsigned mmb_first_stripe(mmb_stripes stripes)
{
    return (unsigned)__builtin_ctz(stripes);
}

/* No bucket of a filter spans two stripes. */
#define MMB_STRIPE_WIDTH 256

static inline mmb_stripes mmb_stripe_of(uint64_t payload_byte)
{
    return 1U << payload_byte / MMB_STRIPE_WIDTH % MMB_STRIPES;
}

#define MMB_STRIPE_SLEEPER 0x80000000U

/* 0 if it is free. */
static inline uint32_t mmb_stripe_holder(const mmb_stripe *stripe)
{
    return atomic_load(&stripe->lock) & ~MMB_STRIPE_SLEEPER;
}

MMB_INLINE bool mmb_stripe_try_lock(mmb_stripe *stripe, uint32_t slot)
{
    uint32_t unlocked = 0;
    return atomic_compare_exchange_strong(&stripe->lock, &unlocked, slot);
}

/* Spins, and then sleeps once, for at most a few milliseconds: the holder may be dead. */
bool mmb_stripe_lock_soon(mmb_stripe *stripe, uint32_t slot);

/* False if `dead_slot` no longer holds it. */
bool mmb_stripe_take_over(mmb_stripe *stripe, uint32_t dead_slot, uint32_t slot);

void mmb_stripe_wake(mmb_stripe *stripe);

MMB_INLINE void mmb_stripe_unlock(mmb_stripe *stripe)
{
    if (MMB_UNLIKELY(atomic_exchange(&stripe->lock, 0) & MMB_STRIPE_SLEEPER))
        mmb_stripe_wake(stripe);
}

#endif
