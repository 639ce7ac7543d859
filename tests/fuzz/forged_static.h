/* A static filter of no particular keys, made from a few bytes of input. */
#ifndef TESTS_FUZZ_FORGED_STATIC_H
#define TESTS_FUZZ_FORGED_STATIC_H

#include "format/header.h"
#include "fuzz.h"

/* Fills in a valid header, but for mmb_header_finish. Returns the payload that goes with it, which
 * lasts until the next call. */
mmb_key forge_static(mmb_header *header, unsigned variety, struct choices *choices);

#endif
