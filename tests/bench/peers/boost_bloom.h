/* Boost.Bloom for C callers, with the hash that mmbits has. The loops are on the C++ side, so that
 * Boost's code is inlined into them. */
#ifndef MMBITS_BENCH_BOOST_BLOOM_H
#define MMBITS_BENCH_BOOST_BLOOM_H

#include "peer_keys.h"

#include <mmbits/set.h>

#ifdef __cplusplus
extern "C" {
#endif

#define BOOST_VARIANTS 3

struct boost_filter;

struct boost_filter *boost_new(unsigned variant, enum preparation preparation, uint64_t capacity,
                               double fpr);
void boost_free(struct boost_filter *filter);
const char *boost_name(const struct boost_filter *filter);
uint64_t boost_bits(const struct boost_filter *filter);

void boost_add_many(struct boost_filter *filter, const struct peer_keys *keys);
void boost_has_many(const struct boost_filter *filter, const struct peer_keys *keys,
                    mmb_answer *answers);
void boost_has_singly(const struct boost_filter *filter, const struct peer_keys *keys,
                      mmb_answer *answers);

#ifdef __cplusplus
}
#endif

#endif
