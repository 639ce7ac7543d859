/* The capacity that a filter would give itself, for keys that are spread over several machines.
 *
 * Each machine feeds an estimator and saves it, and one absorbs what the others saved. Filters
 * built with the resulting capacity merge into the very file that one self-sized build would make.
 * One thread at a time may use an estimator. */
#ifndef MMBITS_ESTIMATOR_H
#define MMBITS_ESTIMATOR_H

#include <mmbits/params.h>

typedef struct mmb_estimator mmb_estimator;

/* `params` are a filter's; their capacity is ignored. On failure, *estimator is NULL. */
MMB_API mmb_status mmb_estimator_new(const mmb_params *params, mmb_estimator **estimator,
                                     mmb_error *err);
/* Accepts NULL. */
MMB_API void mmb_estimator_free(mmb_estimator *estimator);

/* A call stops at the first malformed key. The err->index keys before it went in. */
MMB_API mmb_status mmb_estimator_add_many(mmb_estimator *estimator, const mmb_key *keys,
                                          size_t count, mmb_error *err);
MMB_API mmb_status mmb_estimator_add_ints(mmb_estimator *estimator, const int64_t *values,
                                          size_t count, mmb_error *err);

/* A sample of the keys' hashes, of at most 1 MiB and 16 bytes. It is borrowed until the next call,
 * and is for this version of the library to absorb, not for keeping. */
MMB_API mmb_key mmb_estimator_save(mmb_estimator *estimator);

/* As if the keys behind `saved` had been added. Absorbing it again changes nothing. */
MMB_API mmb_status mmb_estimator_absorb(mmb_estimator *estimator, mmb_key saved, mmb_error *err);

MMB_API uint64_t mmb_estimator_capacity(const mmb_estimator *estimator);

#endif
