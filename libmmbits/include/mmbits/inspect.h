/* What a file is, and whether it is healthy. */
#ifndef MMBITS_INSPECT_H
#define MMBITS_INSPECT_H

#include <mmbits/set.h>

typedef enum mmb_state {
    MMB_SEALED = 1,    /* No writer; checksums cover every byte. */
    MMB_LIVE = 2,      /* A writer has it open. */
    MMB_ABANDONED = 3, /* Its last writer died before sealing it. */
} mmb_state;

/* "sealed", "live" or "abandoned"; NULL for anything else. */
MMB_API const char *mmb_state_name(mmb_state state);

#define MMB_MAX_SEEDS 17

/* Facts that follow from the parameters (mmb_get_params) and the keys. */
typedef struct mmb_info {
    uint32_t struct_size;
    uint32_t format_version; /* 0 for another tool's file. */
    mmb_state state;
    uint32_t hash_count; /* Bits that a key sets in a Bloom filter; 0 for other kinds. */
    uint64_t bits;       /* Positions: a Bloom filter's size, or a bitmap's span; otherwise 0. */
    uint64_t bits_set;   /* Positions whose bit or counter is not zero. */
    uint64_t count;      /* As from mmb_count, or MMB_NO_COUNT. */
    uint64_t file_size;  /* In bytes. */
    uint64_t disk_size;  /* Less than file_size where the file has holes. */

    /* Filters. In one that grows, all but the sizes are of the stages that have not expired, and
     * hash_count is the newest's. A static filter has no limits, and one seed. */
    uint64_t bits_set_limit; /* Past this, the filter is full. */
    uint64_t count_limit;    /* About how many distinct keys set that many bits. */
    double current_fpr;
    uint64_t seed_count;
    uint64_t seeds[MMB_MAX_SEEDS]; /* The key hash's seed, then one for each bucket of a key. */
    uint64_t count_by_fill; /* The part of count_limit that is used; `count`, if that is known. */

    /* Exact sets of int, uint or ip keys. A range is a maximal run of consecutive members. */
    uint64_t ranges;
    uint64_t ipv6_ranges; /* Among those. */
    uint64_t ipv4_count;  /* Under MMB_KEYS_IP, the members that are IPv4. */
} mmb_info;
#define MMB_INFO_INIT MMB_SIZED(mmb_info)

MMB_API mmb_status mmb_get_info(mmb_set *set, mmb_info *info, mmb_error *err);

/* The numbers in the header that are particular to the kind and not in mmb_params, such as
 * "hash count". Returns the name of number `index`, from 0, or NULL past the last. */
MMB_API const char *mmb_get_field(const mmb_set *set, size_t index, uint64_t *value);

/* Describes the empty set that these parameters give, without making it. MMB_BLOOM and MMB_COUNTING
 * need a capacity. file_size is the most that the file can grow to in place. */
MMB_API mmb_status mmb_plan(const mmb_params *params, mmb_info *info, mmb_error *err);

/* Whether a file that starts with these bytes is a set, of any version. It needs MMB_MAGIC_SIZE
 * bytes to say yes. */
MMB_API bool mmb_has_magic(const void *bytes, size_t size);
#define MMB_MAGIC_SIZE 8

/* How many of the `length` positions from `first` have a bit or counter that is not zero, in a set
 * with MMB_TRAIT_HAS_CELLS. Positions past the last count as zero. */
MMB_API mmb_status mmb_count_bits_set(mmb_set *set, uint64_t first, uint64_t length,
                                      uint64_t *count, mmb_error *err);

/* Counts the cells of a counting filter or tally that have stuck at their largest value. It reads
 * the whole file. For other kinds the count is 0. */
MMB_API mmb_status mmb_count_saturated(mmb_set *set, uint64_t *count, mmb_error *err);

/* Checks every byte of an open set, padding included, and reports each finding to `report`, which
 * may be NULL, on the calling thread. MMB_ERR_DAMAGED if any finding is damage. Only a sealed file
 * is sure to have no unchecked bytes, so *state says what it was. */
MMB_API mmb_status mmb_verify(mmb_set *set, mmb_finding_callback *report, void *context,
                              mmb_state *state, mmb_error *err);

#endif
