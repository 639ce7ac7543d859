/* Finding the IPv4 and IPv6 addresses in free text, as servers write them in their logs. */
#ifndef TOOLS_INPUT_LINES_ADDRESSES_H
#define TOOLS_INPUT_LINES_ADDRESSES_H

#include <mmbits/keys.h>

/* The first address from `from` on, which is `text` or the end of the last address. It is a valid
 * key under MMB_KEYS_IP, or else empty and at `end`. No line changes what another has. */
mmb_key find_address(const char *text, const char *from, const char *end);

#endif
