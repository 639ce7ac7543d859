/* Estimating how many distinct hashes a build has seen.
 *
 * The sample is every distinct hash whose top `level` bits are zero, at the lowest level where
 * those fit. That depends only on the set of hashes, so neither order nor threads can change the
 * size of a filter. At level 0 it is an exact count. */
#ifndef MMB_KINDS_BLOOM_SAMPLE_H
#define MMB_KINDS_BLOOM_SAMPLE_H

#include "core/bytes.h"

#include <mmbits/base.h>

/* The standard error is then under 0.4%. */
#define MMB_SAMPLE_LIMIT ((size_t)1 << 17)
#define MMB_SAMPLE_MEMORY (3 * MMB_SAMPLE_LIMIT * sizeof(uint64_t))

typedef struct mmb_sample {
    uint64_t ceiling; /* The largest hash that the level admits. */
    size_t count;     /* Of `slots` in use. */
    bool has_zero;    /* Zero marks a free slot, so that hash is kept here. */
    uint64_t *slots;
} mmb_sample;

mmb_status mmb_sample_init(mmb_sample *sample, mmb_error *err);
void mmb_sample_free(mmb_sample *sample);

void mmb_sample_add(mmb_sample *sample, const uint64_t *hashes, size_t count);
void mmb_sample_absorb(mmb_sample *sample, const mmb_sample *other);

/* Raises the level until no hash above `ceiling` is admitted. */
void mmb_sample_lower(mmb_sample *sample, uint64_t ceiling);

/* Stores its hashes, at most MMB_SAMPLE_LIMIT of them, and returns how many. */
size_t mmb_sample_list(const mmb_sample *sample, uint64_t *hashes);

uint64_t mmb_sample_estimate(const mmb_sample *sample);

/* The estimate with a margin for its error, and at least 1. */
uint64_t mmb_sample_capacity(const mmb_sample *sample);

#endif
