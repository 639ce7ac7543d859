/* Asking an exact set about keys. */
#ifndef MMB_KINDS_EXACT_QUERY_H
#define MMB_KINDS_EXACT_QUERY_H

#include "kinds/exact/strings.h"

/* How many boundaries are no larger than an IPv6 address that is not mapped. */
mmb_status mmb_rank_address(const mmb_exact *exact, const uint8_t ipv6[MMB_IPV6_SIZE],
                            uint64_t *boundaries, mmb_error *err);

/* For a valid key under MMB_KEYS_DOMAIN: the size of the longest stored name at or above it. */
mmb_status mmb_find_nearest_domain(const mmb_exact *exact, mmb_key key, size_t *size,
                                   mmb_error *err);

#endif
