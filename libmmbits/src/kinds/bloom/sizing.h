/* From parameters to a header, and from a filter's fill back to its keys and error rate. */
#ifndef MMB_KINDS_BLOOM_SIZING_H
#define MMB_KINDS_BLOOM_SIZING_H

#include "kinds/bloom/fields.h"

/* As resolve_params and write_fields in mmb_kind_table. */
mmb_status mmb_resolve_filter(mmb_params *params, mmb_error *err);
mmb_status mmb_size_filter(const mmb_params *params, mmb_header *header, mmb_error *err);

/* The largest capacity that needs no more than this many buckets. */
uint64_t mmb_filter_capacity(double fpr, uint64_t buckets);

/* Estimates, for a filter with this many nonzero cells: the keys that would set as many, and the
 * error rate. They never reach a file. */
uint64_t mmb_estimate_keys(const mmb_header *header, uint64_t cells_set);
double mmb_estimate_fpr(const mmb_header *header, uint64_t cells_set);

/* The first of those, or MMB_NO_COUNT if the cells do not tell. */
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
