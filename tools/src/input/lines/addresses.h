/* Finding the IPv4 and IPv6 addresses in free text, as servers write them in their logs. */
#ifndef TOOLS_INPUT_LINES_ADDRESSES_H
#define TOOLS_INPUT_LINES_ADDRESSES_H

#include "input/lines/places.h"

#include <mmbits/keys.h>

struct address_search {
    struct places candidates;
    const char *from;     /* The end of the last address. */
    bool needs_only_ipv4; /* May be set at any time. Most other addresses are then left out. */
};

/* `size` must be below 4 GiB. */
void address_search_start(struct address_search *search, const char *text, size_t size);

/* A valid key under MMB_KEYS_IP, or after the last an empty one at the text's end. No line changes
 * what another has. */
mmb_key next_address(struct address_search *search);

/* For a short text: the first from `from` on, which is `text` or the end of an address. */
mmb_key find_address(const char *text, const char *from, const char *end);

#endif
