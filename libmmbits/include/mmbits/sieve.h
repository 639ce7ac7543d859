/* A Bloom filter in memory, for keys whose number is not known, within a budget and with no spill.
 *
 * Add every key, then call mmb_sieve_settle. If one pass will do, the sieve is ready for queries.
 * If not, for each pass: call mmb_sieve_begin_pass, add every key again, and make every query. A
 * pass holds one slice of the hash range, and answers "no" for the rest. So over all passes a key
 * gets at most one "yes": always if it was added, and otherwise at the target error rate at most.
 *
 * Several threads may add at once, or query at once. */
#ifndef MMBITS_SIEVE_H
#define MMBITS_SIEVE_H

#include <mmbits/set.h>

typedef struct mmb_sieve mmb_sieve;

/* `params` are those of a Bloom filter with no capacity. `memory` is at least 16 MiB, and few keys
 * use little of it. On failure, *sieve is NULL. */
MMB_API mmb_status mmb_sieve_new(const mmb_params *params, uint64_t memory, mmb_sieve **sieve,
                                 mmb_error *err);
/* Accepts NULL. */
MMB_API void mmb_sieve_free(mmb_sieve *sieve);

/* A call stops at the first malformed key. The err->index keys before it went in. */
MMB_API mmb_status mmb_sieve_add_many(mmb_sieve *sieve, const mmb_key *keys, size_t count,
                                      mmb_error *err);
MMB_API mmb_status mmb_sieve_add_ints(mmb_sieve *sieve, const int64_t *values, size_t count,
                                      mmb_error *err);

/* Gives the number of passes that the keys need, and the `memory` with which one would do. */
MMB_API mmb_status mmb_sieve_settle(mmb_sieve *sieve, uint64_t *passes,
                                    uint64_t *memory_for_one_pass, mmb_error *err);

/* Empties the sieve for pass number `pass`, from 0. */
MMB_API mmb_status mmb_sieve_begin_pass(mmb_sieve *sieve, uint64_t pass, mmb_error *err);

/* As mmb_has_many and mmb_has_ints. MMB_ERR_FULL rather than an answer that misses the rate. */
MMB_API mmb_status mmb_sieve_has_many(mmb_sieve *sieve, const mmb_key *keys, size_t count,
                                      mmb_answer *answers, mmb_error *err);
MMB_API mmb_status mmb_sieve_has_ints(mmb_sieve *sieve, const int64_t *values, size_t count,
                                      mmb_answer *answers, mmb_error *err);

#endif
