#include "store/stripe.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    /* About as long as a batch holds the stripes, and less than a sleep and a wake would cost. */
    MOST_SPINS = 400,
    LONGEST_SLEEP_NANOSECONDS = 2000000,
};

static void relax_cpu(void)
{
#ifdef __x86_64__
    __builtin_ia32_pause();
#else
    __asm__ volatile("isb");
#endif
}

/* However a futex call fails, the sleep is bounded and the word decides. */
bool mmb_stripe_lock_soon(mmb_stripe *stripe, uint32_t slot)
{
    for (unsigned spins = 0; spins < MOST_SPINS; spins++) {
        if (atomic_load_explicit(&stripe->lock, memory_order_relaxed) == 0 &&
            mmb_stripe_try_lock(stripe, slot))
            return true;
        relax_cpu();
    }

    uint32_t seen = atomic_load(&stripe->lock);
    if (seen && atomic_compare_exchange_strong(&stripe->lock, &seen, seen | MMB_STRIPE_SLEEPER))
        (void)syscall(SYS_futex, &stripe->lock, FUTEX_WAIT, seen | MMB_STRIPE_SLEEPER,
                      &(struct timespec){.tv_nsec = LONGEST_SLEEP_NANOSECONDS});

    /* Others may be asleep too, and it now falls to this one to wake the next. */
    return mmb_stripe_try_lock(stripe, slot | MMB_STRIPE_SLEEPER);
}

bool mmb_stripe_take_over(mmb_stripe *stripe, uint32_t dead_slot, uint32_t slot)
{
    uint32_t seen = atomic_load(&stripe->lock);
    return (seen & ~MMB_STRIPE_SLEEPER) == dead_slot &&
           atomic_compare_exchange_strong(&stripe->lock, &seen, slot | MMB_STRIPE_SLEEPER);
}

void mmb_stripe_wake(mmb_stripe *stripe)
{
    (void)syscall(SYS_futex, &stripe->lock, FUTEX_WAKE, 1);
}
