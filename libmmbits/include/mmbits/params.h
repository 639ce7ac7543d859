/* What a set is. The same parameters and keys always give the same file, byte for byte, in any kind
 * that lacks MMB_TRAIT_GROWS. */
#ifndef MMBITS_PARAMS_H
#define MMBITS_PARAMS_H

#include <mmbits/kinds.h>

#define MMB_DEFAULT_FPR 0.001
/* A filter is full at twice its error rate, so a new one's must be below this. */
#define MMB_FPR_BOUND 0.5
#define MMB_MAX_SPAN ((uint64_t)1 << 40)
#define MMB_MIN_WINDOW_MILLISECONDS ((uint64_t)1000)
#define MMB_MAX_WINDOW_MILLISECONDS ((uint64_t)1 << 42)

/* A field that does not apply to the kind must be zero. An exact set has only the first four. */
typedef struct mmb_params {
    uint32_t struct_size;
    mmb_kind kind;
    mmb_key_rule keys;
    uint32_t ignore_case; /* Nonzero: ASCII case is ignored. Only with MMB_KEYS_TEXT. */

    /* Filters. In one that grows, the capacity is that of its first stage, 100,000 by default, and
     * the rate holds at every size. A static filter takes no capacity, and rounds the rate down to
     * a power of two, from 2^-2 to 2^-32. */
    uint64_t capacity; /* Distinct keys to make room for. Zero: a build sizes itself. */
    double fpr;        /* The false-positive rate at capacity, above 0 and below 0.5. */
    uint64_t seed;     /* Of the key hash. Only filters with equal seeds merge. */

    /* Bitmaps and tallies hold the `span` values from `base` upwards. */
    int64_t base;
    uint64_t span; /* At most MMB_MAX_SPAN. Zero: 2^32. */

    /* MMB_WINDOW: a key is present for at least this long after it was added, and gone a quarter
     * later. */
    uint64_t window_milliseconds;
} mmb_params;
#define MMB_PARAMS_INIT MMB_SIZED(mmb_params)

#endif
