/* The manual's rules for the addresses in a text, applied at one byte at a time. */
#ifndef TESTS_FUZZ_ADDRESS_MODEL_H
#define TESTS_FUZZ_ADDRESS_MODEL_H

#include <mmbits/keys.h>

struct model_ipv4 {
    size_t size; /* Zero if no address starts there. */
    /* False if that depends on a name before it that has escapes, of which the manual is silent. */
    bool is_certain;
};

struct model_ipv4 model_ipv4(mmb_key text, size_t offset);

/* The address of a run of digits and colons that starts there, or else an empty key. Where a word
 * runs into them, the manual does not say how much is its end, so that too gives an empty key. */
mmb_key model_ipv6(mmb_key text, size_t offset);

/* Whether these bytes of the text could be an IPv6 address, wherever their run starts and ends. */
bool model_allows_ipv6(mmb_key text, size_t offset, size_t size);

/* Whether inet_pton takes it, in that family. */
bool libc_accepts(int family, mmb_key address);

#endif
