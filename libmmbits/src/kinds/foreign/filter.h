/* The handle behind mmb_foreign. */
#ifndef MMB_KINDS_FOREIGN_FILTER_H
#define MMB_KINDS_FOREIGN_FILTER_H

#include "store/mapping.h"

#include <mmbits/foreign.h>

struct mmb_foreign {
    mmb_foreign_info facts; /* Less those that need the bits to be counted. */
    char *name;
    mmb_mapping mapping;
    const uint8_t *words; /* 64 bits each: little-endian for DCSO, big-endian for Guava. */
    bool funnel_unknown;  /* It is Guava's, and may hold strings or longs. */
};

/* As mmb_unless_overwritten, for every call that reads an open filter. */
mmb_status mmb_foreign_conclude(const mmb_foreign *filter, mmb_status status, mmb_error *err);

#endif
