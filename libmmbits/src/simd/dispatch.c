/* Chooses the kernels. This file is compiled for the baseline CPU. */
#include "simd/kernels.h"

#include <mmbits/base.h>

#include <stdatomic.h>
#include <stdlib.h>
#include <strings.h>

const mmb_kernels *mmb_supported_kernels(size_t index)
{
    if (index == 0)
        return &mmb_scalar_kernels;
#ifdef __x86_64__
    __builtin_cpu_init();
    if (!__builtin_cpu_supports("avx2"))
        return NULL;
    if (index == 1)
        return &mmb_avx2_kernels;
    if (index == 2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512dq"))
        return &mmb_avx512_kernels;
#else
    if (index == 1)
        return &mmb_neon_kernels;
#endif
    return NULL;
}

static const mmb_kernels *choose_kernels(void)
{
    const char *ceiling = secure_getenv("MMBITS_SIMD");
    const mmb_kernels *chosen = &mmb_scalar_kernels;
    for (size_t i = 1; mmb_supported_kernels(i); i++) {
        if (ceiling && strcasecmp(ceiling, chosen->name) == 0)
            break;
        chosen = mmb_supported_kernels(i);
    }
    return chosen;
}

const mmb_kernels *mmb_best_kernels(void)
{
    /* Threads that race here all store the same pointer, to constant data. */
    static _Atomic(const mmb_kernels *) best;
    const mmb_kernels *kernels = atomic_load_explicit(&best, memory_order_relaxed);
    if (!kernels) {
        kernels = choose_kernels();
        atomic_store_explicit(&best, kernels, memory_order_relaxed);
    }
    return kernels;
}

const char *mmb_simd_level(void)
{
    return mmb_best_kernels()->name;
}
