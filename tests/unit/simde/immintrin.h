/* Stands in for the compiler's header, so that the AVX-512 kernels run, emulated, on any CPU. */
#ifndef MMB_TESTS_IMMINTRIN_H
#define MMB_TESTS_IMMINTRIN_H

#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

/* SIMDe 0.7 lacks this one. */
#ifndef _mm512_mask_cmpneq_epi32_mask
/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
#define _mm512_mask_cmpneq_epi32_mask(mask, a, b)                                                  \
    ((uint16_t)((mask) & ~_mm512_cmpeq_epi32_mask(a, b)))
#endif

#endif
