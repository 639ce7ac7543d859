/* Filters with MMB_TRAIT_GROWS. Each is a chain of Bloom filters, its stages, in one file.
 *
 * They are made, changed and asked as any other filter is, and open handles see new stages. A
 * change that begins a stage waits for the disk. MMB_ERR_FULL comes only at fpr * 2^64 / 10 keys,
 * which is all that a 64-bit hash can honour, or when the file would pass 1 TiB.
 *
 * A window filter goes by the real-time clock, with or without a writer. Setting that forward
 * expires keys as if the time had passed. Setting it back expires nothing early. */
#ifndef MMBITS_STAGES_H
#define MMBITS_STAGES_H

#include <mmbits/build.h>
#include <mmbits/set.h>

#define MMB_MAX_STAGES 47

typedef struct mmb_stage {
    uint32_t struct_size;
    uint32_t hash_count; /* Bits that a key sets. */
    uint64_t offset;     /* Of its first byte in the file. */
    uint64_t bits;
    uint64_t bits_set;
    uint64_t capacity; /* About how many keys fill it. */
    uint64_t count;    /* About how many it has. A key that was renewed is in several stages. */
    double target_fpr; /* Its share of the filter's, which it reaches when it is full. */
    double current_fpr;
    int64_t start_milliseconds;  /* Since 1970 UTC. */
    int64_t expiry_milliseconds; /* The same, or MMB_NEVER. */
    uint64_t expired; /* Nonzero: lookups pass over it, and a later add will reuse its space. */
    uint64_t serial;  /* From 1, in the order that the file's stages were begun. */
    uint64_t first_position; /* Of its bits, as mmb_explain counts them. */
} mmb_stage;
#define MMB_STAGE_INIT MMB_SIZED(mmb_stage)
#define MMB_NEVER INT64_MAX

/* Describes the stages, oldest first. `stages` has room for MMB_MAX_STAGES, and the first has its
 * struct_size set. A filter that never took a key has none. This reads 8 bytes for each 64 KiB of a
 * sealed file, and in an open one also all that writers have changed. */
MMB_API mmb_status mmb_get_stages(mmb_set *set, mmb_stage *stages, size_t *count, mmb_error *err);

/* As mmb_create, but the filter starts with the keys of the Bloom filter at `bloom_path`, which may
 * be full. It waits for that one's writers to leave, for as long as options->wait says. If `path`
 * is the same file, it is replaced, as by a build.
 *
 * The kind is MMB_GROWING by default, or MMB_WINDOW if there is a window. The key rule and the seed
 * are the Bloom filter's, and MMB_ERR_MISMATCH if they are given otherwise. The old keys keep the
 * error rate that they have reached, so params->fpr must be at least a quarter more than that. By
 * default it is that plus the Bloom filter's target; mmb_get_params tells. */
MMB_API mmb_status mmb_create_from(const char *path, const mmb_params *params,
                                   const char *bloom_path, const mmb_build_options *options,
                                   mmb_error *err);

#endif
