/* A filter's header. */
#ifndef MMB_KINDS_BLOOM_FIELDS_H
#define MMB_KINDS_BLOOM_FIELDS_H

#include "format/schema.h"
#include "simd/kernels.h"

#define MMB_BUCKET_POSITIONS ((uint64_t)512)
#define MMB_MIN_BUCKETS ((uint64_t)64)
#define MMB_MAX_BUCKETS ((uint64_t)1 << 34)
#define MMB_MAX_PROBES (MMB_MAX_SEEDS - 1)

enum {
    AT_HASH_COUNT = 23,
    AT_POSITIONS = 24,
    AT_UNUSED = 32,
    AT_CAPACITY = 40,
    AT_FPR = 48,
    AT_SET_LIMIT = 56,
    AT_KEY_SEED = 64,
    AT_PROBE_SEEDS = 72,

    FLAG_INTERSECTED = 1, /* Optional. */
};

static inline bool mmb_has_counters(const mmb_header *header)
{
    return header->cell_bits > 1;
}

static inline uint64_t mmb_buckets(const mmb_header *header)
{
    return header->positions / MMB_BUCKET_POSITIONS;
}

/* The buckets that a key picks. */
static inline unsigned mmb_probes(const mmb_header *header)
{
    return header->bytes[AT_HASH_COUNT] / MMB_LANES;
}

static inline uint64_t mmb_probe_seed(const mmb_header *header, unsigned round)
{
    return mmb_load64(header->bytes + AT_PROBE_SEEDS + round * sizeof(uint64_t));
}

static inline uint64_t mmb_capacity(const mmb_header *header)
{
    return mmb_load64(header->bytes + AT_CAPACITY);
}

static inline double mmb_target_fpr(const mmb_header *header)
{
    return mmb_load_double(header->bytes + AT_FPR);
}

/* Whether it has bits of keys that are not in it. This is no parameter. */
static inline bool mmb_is_intersected(const mmb_header *header)
{
    return !mmb_has_counters(header) && header->bytes[AT_OPTIONAL_FLAGS] & FLAG_INTERSECTED;
}

#endif
