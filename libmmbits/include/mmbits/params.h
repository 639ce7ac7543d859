/* What a set is. The same parameters and keys always give the same file, byte for byte. */
#ifndef MMBITS_PARAMS_H
#define MMBITS_PARAMS_H

#include <mmbits/kinds.h>

#define MMB_DEFAULT_FPR 0.001
/* A filter is full at twice its error rate, so a new one's must be below this. */
#define MMB_FPR_BOUND 0.5
#define MMB_MAX_SPAN ((uint64_t)1 << 40)

/* A field that does not apply to the kind must be zero. An exact set has only the first four. */
typedef struct mmb_params {
    uint32_t struct_size;
    mmb_kind kind;
    mmb_key_rule keys;
    uint32_t ignore_case; /* Nonzero: ASCII case is ignored. Only with MMB_KEYS_TEXT. */

    /* Filters: MMB_BLOOM and MMB_COUNTING. */
    uint64_t capacity; /* Distinct keys to make room for. Zero: a build sizes itself. */
    double fpr;        /* The false-positive rate at capacity, above 0 and below 0.5. */
    uint64_t seed;     /* Of the key hash. Only filters with equal seeds merge. */

    /* Bitmaps and tallies hold the `span` values from `base` upwards. */
    int64_t base;
    uint64_t span; /* At most MMB_MAX_SPAN. Zero: 2^32. */
} mmb_params;
#define MMB_PARAMS_INIT MMB_SIZED(mmb_params)

#endif
