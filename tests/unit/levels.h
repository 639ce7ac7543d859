/* The kernels to test: AVX-512 emulated, each level that this CPU has, and then NULL. */
#ifndef TESTS_UNIT_LEVELS_H
#define TESTS_UNIT_LEVELS_H

#include "simd/kernels.h"

extern const mmb_kernels emulated_avx512_kernels;

static inline const mmb_kernels *level(size_t index)
{
    return index == 0 ? &emulated_avx512_kernels : mmb_supported_kernels(index - 1);
}

#endif
