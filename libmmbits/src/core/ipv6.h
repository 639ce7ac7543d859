/* IPv6 addresses from text. inet_pton takes the same ones, but branches on every character. */
#ifndef MMB_CORE_IPV6_H
#define MMB_CORE_IPV6_H

#include "core/parse.h"

/* Reads `group_count` groups of a text form of RFC 4291: eight, or the six before a dotted quad.
 * `bytes` may be NULL, and otherwise gets them in network order, with zeros after. */
bool mmb_parse_ipv6_groups(mmb_key text, unsigned group_count, uint8_t bytes[MMB_IPV6_SIZE]);

#endif
