/* Stands in for the compiler's header, so that the AVX-512 kernels run, emulated, on any CPU. */
#ifndef MMB_TESTS_IMMINTRIN_H
#define MMB_TESTS_IMMINTRIN_H

#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

#endif
