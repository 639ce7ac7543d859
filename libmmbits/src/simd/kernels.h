/* The inner loops, compiled once for each CPU level. Every level gives the same results. */
#ifndef MMB_SIMD_KERNELS_H
#define MMB_SIMD_KERNELS_H

#include "core/bytes.h"
#include "core/delta.h"
#include "simd/direct.h"
#include "simd/packed.h"
#include "simd/ribbon.h"

/* A filter's bucket is 8 lanes of 64 positions. A probe names one position in each lane: the one
 * for lane i is in the 6 bits of `pattern` from MMB_LANE_SHIFT(i) up. */
#define MMB_LANES 8
#define MMB_LANE_SHIFT(lane) (16 + 6 * (lane))

typedef struct mmb_probe {
    uint8_t *bucket; /* Aligned to 64 bytes. */
    uint64_t pattern;
} mmb_probe;

static inline unsigned mmb_lane_position(uint64_t pattern, unsigned lane)
{
    return (unsigned)(pattern >> MMB_LANE_SHIFT(lane)) & 63;
}

#define MMB_WORD_FACTOR 0x9E3779B97F4A7C15U
#define MMB_PATTERN_FACTOR 0xD6E8FEB86659FD93U

/* One word decides a probe's bucket and its pattern, so a build can sort probes by bucket and keep
 * only this. Both multipliers are odd, so no two hashes share a word. */
static inline uint64_t mmb_probe_word(uint64_t hash, uint64_t probe_seed)
{
    return (hash ^ probe_seed) * MMB_WORD_FACTOR;
}

static inline uint64_t mmb_probe_bucket(uint64_t word, uint64_t buckets)
{
    return mmb_reduce(word, buckets);
}

/* Words on one bucket share their high bits. The product's high bits depend on all the others. */
static inline uint64_t mmb_probe_pattern(uint64_t word)
{
    return word * MMB_PATTERN_FACTOR;
}

/* One of the probes of a Bloom filter, every bucket of which may be read. */
typedef struct mmb_bloom {
    uint8_t *payload;
    uint64_t buckets;
    uint64_t probe_seed;
} mmb_bloom;

/* Every probe of such a filter. */
typedef struct mmb_checked_bloom {
    mmb_bloom first;
    const uint8_t *probe_seeds;
    unsigned probes;
} mmb_checked_bloom;

static inline mmb_probe mmb_probe_of(const mmb_bloom *bloom, uint64_t hash)
{
    const uint64_t word = mmb_probe_word(hash, bloom->probe_seed);
    return (mmb_probe){bloom->payload + mmb_probe_bucket(word, bloom->buckets) * 64,
                       mmb_probe_pattern(word)};
}

/* The payload of a filter with stages has a gap of one page after each group of chunks. */
#define MMB_CHUNK_BUCKETS 1024U
#define MMB_GROUP_BUCKETS (512U * MMB_CHUNK_BUCKETS)
#define MMB_GAP_BUCKETS 64U

typedef struct mmb_bucket_range {
    uint64_t first;
    uint64_t count;
} mmb_bucket_range;

/* One of the probes of 1 to 64 stages. They share its seed, so a key has one pattern in all. */
typedef struct mmb_stage_array {
    uint8_t *payload;
    const atomic_bool *readable; /* For each chunk. */
    uint64_t probe_seed;
    const mmb_bucket_range *ranges;
    size_t count;
} mmb_stage_array;

static inline uint8_t *mmb_grouped_bucket(uint8_t *payload, uint64_t bucket)
{
    return payload + (bucket + bucket / MMB_GROUP_BUCKETS * MMB_GAP_BUCKETS) * 64;
}

#define MMB_KERNEL_BATCH 1024

#define MMB_UNROLLED_PROBES 3

typedef struct mmb_direct_steps {
    /* These go on to has_hash. There is none for MMB_FORM_PARSED. */
    mmb_key_query *hash_key[MMB_KEY_FORMS];
    mmb_value_query *hash_integer;
    mmb_value_query *hash_address;
    /* These go on to has_int. */
    mmb_key_query *parse_integer;
    mmb_key_query *parse_unsigned;
    mmb_key_query *parse_address;
    /* For a state that is an mmb_checked_bloom: with one probe, two, three, and any number. */
    mmb_hash_query *probe_bloom[MMB_UNROLLED_PROBES + 1];
    /* For one that is an mmb_ribbon. */
    mmb_hash_query *probe_ribbon;
} mmb_direct_steps;

/* Sizes are in bytes, and multiples of 64. */
typedef struct mmb_kernels {
    const char *name;
    mmb_direct_steps direct;
    /* XXH3-64 with no seed. */
    uint64_t (*checksum)(const uint8_t *bytes, size_t size);
    /* The nonzero cells, of 1, 2 or 4 bits. */
    uint64_t (*count_cells)(const uint8_t *bytes, size_t size, unsigned cell_bits);
    /* The set bits that are first, or follow a clear one. The size is not 0. */
    uint64_t (*count_runs)(const uint8_t *bytes, size_t size);
    /* Stores `first` plus the place of each set bit in some words, and returns how many. It needs
     * room for 64 from each word. */
    size_t (*list_bits)(const uint8_t *bytes, size_t words, uint64_t first, uint64_t *numbers);
    /* hits[i] becomes 1 if all the bits of probes[i] are set, and 0 if not. */
    void (*test_probes)(const mmb_probe *probes, size_t count, uint8_t *hits);
    /* Sets bit j of hits[i] if the probe of hashes[i] passes in stage j. False if some lay in
     * chunks that are not readable: those count as passing. */
    bool (*probe_stages)(const mmb_stage_array *stages, const uint64_t *hashes, size_t count,
                         uint64_t *hits);
    /* Hashes keys up to the first invalid one, and returns how many that was. */
    size_t (*hash_keys)(const mmb_hasher *hasher, mmb_batch batch, uint64_t *hashes);
    /* Hashes up to MMB_KERNEL_BATCH keys, and tests their probes in a filter of fewer than 2^32
     * buckets. It stops at an invalid key, and returns how many came before. */
    size_t (*probe_keys)(const mmb_bloom *bloom, const mmb_hasher *hasher, mmb_batch batch,
                         uint64_t *hashes, uint8_t *hits);
    void (*probe_hashes)(const mmb_bloom *bloom, const uint64_t *hashes, size_t count,
                         uint8_t *hits);
    /* The same, but they set the probes' bits, and only set_hashes takes more than a batch. */
    size_t (*set_keys)(const mmb_bloom *bloom, const mmb_hasher *hasher, mmb_batch batch,
                       uint64_t *hashes);
    void (*set_hashes)(const mmb_bloom *bloom, const uint64_t *hashes, size_t count);
    void (*set_probes)(const mmb_probe *probes, size_t count);
    /* The same in order, with fresh[i] the bits that probes[i] changed. It counts those in `delta`
     * before it goes on to the next, and writes no other bucket. */
    void (*add_probes)(const mmb_probe *probes, size_t count, uint8_t *fresh, mmb_delta *delta);
    /* hits[i] becomes 1 if the blocks of probes[i] give its fingerprint, and 0 if not. */
    void (*test_ribbon)(const mmb_ribbon_probe *probes, size_t count, unsigned width,
                        uint8_t *hits);
    /* Solves a band, in which the row of each slot is zero or has its lowest coefficient set. */
    void (*substitute)(const mmb_ribbon_row *band, size_t blocks, unsigned width, uint8_t *bytes);
    /* Reads integers or IPv4 addresses, up to the first key that is not one. Returns how many.
     * With `passes_ipv6`, such an address gives INT64_MIN, which no span of addresses has. */
    size_t (*parse_values)(mmb_key_rule rule, const mmb_key *keys, size_t count, bool passes_ipv6,
                           int64_t *values);
    /* For a width up to MMB_NARROW_WIDTH. False unless the offsets ascend from above 0. */
    bool (*unpack_offsets)(const mmb_packed *packed, size_t count, uint32_t *offsets);
    /* Both arrays ascend, and are padded. Sets bit i of `matches`, which start as zeros, if
     * offsets[i] + shift is among the others. Those from `count` on mean nothing. */
    void (*match_offsets)(const uint32_t *offsets, size_t count, int32_t shift,
                          const uint32_t *others, size_t other_count, uint8_t *matches);
    /* Combines `bytes` with `other` into `out`, which may be `bytes`. For cells wider than a bit it
     * is always a saturating sum. */
    void (*combine)(uint8_t *out, const uint8_t *bytes, const uint8_t *other, size_t size,
                    mmb_set_operation operation, unsigned cell_bits);
} mmb_kernels;

/* The best level that the CPU has and MMBITS_SIMD allows. */
const mmb_kernels *mmb_best_kernels(void);

static inline size_t mmb_hash_batch(const mmb_hasher *hasher, mmb_batch batch, uint64_t *hashes)
{
    return mmb_best_kernels()->hash_keys(hasher, batch, hashes);
}

/* The levels that this CPU can run, from scalar upwards; NULL past the last. */
const mmb_kernels *mmb_supported_kernels(size_t index);

extern const mmb_kernels mmb_scalar_kernels;
extern const mmb_kernels mmb_avx2_kernels;
extern const mmb_kernels mmb_avx512_kernels;
extern const mmb_kernels mmb_neon_kernels;

#endif
