/* The handle behind mmb_foreign. */
#ifndef MMB_FOREIGN_FILTER_H
#define MMB_FOREIGN_FILTER_H

#include "store/mapping.h"

#include <mmbits/foreign.h>

struct mmb_foreign {
    mmb_foreign_info facts; /* Less those that need the bits to be counted. */
    char *name;
    mmb_mapping mapping;
    const uint8_t *words; /* 64 bits each: little-endian for DCSO, big-endian for Guava. */
};

#endif
