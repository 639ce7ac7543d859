/* Integers, addresses and ranges, from text that has no terminator. */
#ifndef MMB_CORE_PARSE_H
#define MMB_CORE_PARSE_H

#include <mmbits/members.h>

/* Why a key was not taken. It is cheap to return; mmb_key_error puts it into words. */
typedef enum mmb_key_fault {
    MMB_KEY_VALID = 0,
    MMB_KEY_MALFORMED,
    MMB_KEY_OVERFLOW,
    MMB_KEY_TOO_LONG,
    MMB_KEY_REVERSED,
    MMB_KEY_MIXED_FAMILIES,
    MMB_KEY_BAD_MASK,
    MMB_KEY_WIDE_BLOCK, /* With host bits set. */
    /* Well formed, but not values that a bitmap holds. */
    MMB_KEY_IPV6,
    MMB_KEY_TOO_HIGH, /* An unsigned range that reaches 2^63. */
} mmb_key_fault;

#define MMB_IPV6_SIZE 16

static inline bool mmb_is_blank(uint8_t byte)
{
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

static inline mmb_key mmb_trim(mmb_key key)
{
    const uint8_t *bytes = key.data;
    size_t size = key.size;
    if (__builtin_expect(size > 0 && bytes[0] > ' ' && bytes[size - 1] > ' ', 1))
        return key;
    while (size > 0 && mmb_is_blank(bytes[size - 1]))
        size--;
    for (; size > 0 && mmb_is_blank(*bytes); size--)
        bytes++;
    return (mmb_key){bytes, size};
}

/* One value under a rule that has values, with any blanks around it. A block of one address is that
 * address. On MMB_KEY_IPV6 the address is in `ipv6`, in network order, unless that is NULL. */
mmb_key_fault mmb_parse_key(mmb_key_rule rule, mmb_key key, int64_t *value,
                            uint8_t ipv6[MMB_IPV6_SIZE]);

/* Reads `group_count` groups of a text form of RFC 4291: eight, or the six before a dotted quad.
 * `bytes` may be NULL, and otherwise gets them in network order, with zeros after. */
bool mmb_parse_ipv6_groups(mmb_key text, unsigned group_count, uint8_t bytes[MMB_IPV6_SIZE]);

/* One value, LO-HI, or under MMB_KEYS_IP a block. */
mmb_key_fault mmb_read_wide_range(mmb_key_rule rule, mmb_key key, mmb_wide_range *range);

/* The same, for a bitmap. */
mmb_key_fault mmb_read_range(mmb_key_rule rule, mmb_key key, mmb_range *range);

/* With these, mmb_read_range gives the part that a bitmap could hold, which may be empty. */
static inline bool mmb_is_beyond_bitmaps(mmb_key_fault fault)
{
    return fault == MMB_KEY_IPV6 || fault == MMB_KEY_TOO_HIGH;
}

#endif
