/* What the tests of static filters share. */
#ifndef MMBITS_TESTS_STATIC_SUPPORT_H
#define MMBITS_TESTS_STATIC_SUPPORT_H

#include "support.h"

/* For fingerprints of this many bits. */
mmb_params static_params(mmb_key_rule rule, unsigned width);
mmb_build_options limited_to(uint64_t memory, uint64_t threads);

/* The listed field of a set's header that has this name. */
uint64_t field_of(const mmb_set *set, const char *name);

/* The file is sound, and holds these distinct values and no more. */
void assert_holds(const char *path, const int64_t *values, size_t count);

#endif
