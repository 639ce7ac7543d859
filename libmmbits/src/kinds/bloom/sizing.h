/* From parameters to a header, and from a filter's fill back to its keys and error rate. */
#ifndef MMB_KINDS_BLOOM_SIZING_H
#define MMB_KINDS_BLOOM_SIZING_H

#include "kinds/bloom/fields.h"

/* As resolve_params and write_fields in mmb_kind_table. */
mmb_status mmb_resolve_filter(mmb_params *params, mmb_error *err);
mmb_status mmb_size_filter(const mmb_params *params, mmb_header *header, mmb_error *err);

/* Stores the fields that do not depend on the size, with this many probe seeds. */
void mmb_store_filter_params(const mmb_params *params, unsigned probes, mmb_header *header);

/* The best way to reach an error rate. */
typedef struct mmb_filter_shape {
    unsigned probes;
    double keys_per_bucket;
} mmb_filter_shape;
mmb_filter_shape mmb_shape_for(double fpr);

/* The most keys that a 64-bit hash can tell apart well enough for this rate. */
uint64_t mmb_hashable_keys(double fpr);
mmb_status mmb_check_hash_width(uint64_t keys, double fpr, mmb_error *err);

typedef struct mmb_filter_size {
    uint64_t buckets;
    unsigned probes;
} mmb_filter_size;

static inline mmb_filter_size mmb_size_of_filter(const mmb_header *header)
{
    return (mmb_filter_size){mmb_buckets(header), mmb_probes(header)};
}

/* Estimates: the cells that this many keys set, and from the cells the keys and the error rate. */
uint64_t mmb_fill_of_keys(mmb_filter_size size, uint64_t keys);
uint64_t mmb_keys_of_fill(mmb_filter_size size, uint64_t cells_set);
double mmb_rate_of_fill(mmb_filter_size size, uint64_t cells_set);

/* The largest capacity that needs no more than this many buckets. */
uint64_t mmb_filter_capacity(double fpr, uint64_t buckets);

/* The last two of those, for a whole file. */
uint64_t mmb_estimate_keys(const mmb_header *header, uint64_t cells_set);
double mmb_estimate_fpr(const mmb_header *header, uint64_t cells_set);

/* As mmb_estimate_keys, or MMB_NO_COUNT if the cells do not tell. */
uint64_t mmb_estimate_members(const mmb_header *header, uint64_t cells_set);

/* A stored filter with an error rate of 0.5 or more has a set_limit that nothing can exceed. */
static inline bool mmb_records_limit(const mmb_header *header)
{
    return header->set_limit < header->positions;
}

/* The nonzero cells past which a filter is full: its set_limit, or failing that as many as take its
 * error rate halfway from the target to 1. */
uint64_t mmb_fill_limit(const mmb_header *header);

/* MMB_ERR_FULL, with a message that ends in `sequel`. */
mmb_status mmb_fail_full(const mmb_header *header, const char *name, uint64_t cells_set,
                         const char *sequel, mmb_error *err);

#endif
