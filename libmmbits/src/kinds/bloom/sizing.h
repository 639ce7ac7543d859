/* From parameters to a header, and from a filter's fill back to its keys and error rate. */
#ifndef MMB_KINDS_BLOOM_SIZING_H
#define MMB_KINDS_BLOOM_SIZING_H

#include "format/header.h"

/* Checks a caller's parameters and fills in every default but the capacity. */
mmb_status mmb_resolve_params(const mmb_params *given, mmb_params *params, mmb_error *err);

/* The header for resolved parameters. A filter's must have a capacity by now. */
mmb_status mmb_header_of_params(const mmb_params *params, mmb_header *header, mmb_error *err);

mmb_params mmb_params_of_header(const mmb_header *header);

/* The largest capacity that needs no more than this many lines. */
uint64_t mmb_filter_capacity(double fpr, uint64_t lines);

/* Estimates, for a filter with this many nonzero cells: the keys that would set as many, and the
 * error rate. They never reach a file. */
uint64_t mmb_estimate_keys(const mmb_header *header, uint64_t cells_set);
double mmb_estimate_fpr(const mmb_header *header, uint64_t cells_set);

/* A stored filter with an error rate of 0.5 or more has a set_limit that nothing can exceed. */
static inline bool mmb_records_limit(const mmb_header *header)
{
    return header->set_limit < header->positions;
}

/* The nonzero cells past which a filter is full: its set_limit, or failing that as many as take its
 * error rate halfway from the target to 1. */
uint64_t mmb_fill_limit(const mmb_header *header);

/* Exact, or for a filter the estimate or MMB_NO_COUNT. */
uint64_t mmb_count_members(const mmb_header *header, uint64_t cells_set);

/* MMB_ERR_FULL, with a message that ends in `sequel`. */
mmb_status mmb_fail_full(const mmb_header *header, const char *name, uint64_t cells_set,
                         const char *sequel, mmb_error *err);

/* For parameters that have been resolved. */
static inline mmb_hasher mmb_hasher_of(const mmb_params *params)
{
    return (mmb_hasher){params->keys, params->ignore_case != 0, params->seed};
}

#endif
