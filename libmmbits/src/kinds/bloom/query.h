/* The steps of a query that files and sieves share. */
#ifndef MMB_KINDS_BLOOM_QUERY_H
#define MMB_KINDS_BLOOM_QUERY_H

#include "kinds/bloom/probe.h"

#include <mmbits/set.h>

/* A block's lines must all still be in the first-level cache when they are tested. */
#define MMB_QUERY_BLOCK 256

/* Answers a block's keys up to the first malformed one, and sets *valid to how many that was. */
typedef mmb_status mmb_block_query(void *context, mmb_batch block, mmb_answer *answers,
                                   size_t *valid, mmb_error *err);

/* Answers every key, block by block, and then reports the first malformed one. */
mmb_status mmb_ask_blocks(mmb_key_rule rule, mmb_block_query *query, void *context,
                          size_t block_size, mmb_batch batch, mmb_answer *answers, mmb_error *err);

typedef struct mmb_prober {
    const mmb_header *header;
    uint8_t *payload;
    mmb_status (*test)(void *context, mmb_probe *probes, size_t count, uint8_t *hits,
                       mmb_error *err);
    void *context;
} mmb_prober;

/* Makes the probes from number `first_round` on, for the keys of a block whose answer is not yet
 * MMB_NO. It overwrites the hashes. */
mmb_status mmb_probe_candidates(const mmb_prober *prober, unsigned first_round, uint64_t *hashes,
                                size_t count, mmb_answer *answers, mmb_error *err);

#endif
