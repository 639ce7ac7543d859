/* Keys, and the rules that say when two spellings are the same key. */
#ifndef MMBITS_KEYS_H
#define MMBITS_KEYS_H

#include <mmbits/base.h>

/* Borrowed bytes, which need no terminator. */
typedef struct mmb_key {
    const void *data;
    size_t size;
} mmb_key;
#define MMB_MAX_KEY_SIZE ((size_t)16 << 20)

/* A file stores its rule and the library applies it, so every program agrees on what a key is.
 * All but MMB_KEYS_BYTES ignore ASCII blanks around the key.
 *
 * Calls that take or give int64_t values in place of keys work under three rules. Under
 * MMB_KEYS_INT a value is itself. Under MMB_KEYS_UINT it is the bits of a uint64_t, so -1 stands
 * for 2^64 - 1. Under MMB_KEYS_IP it is an IPv4 address: 0x01020304 is 1.2.3.4. */
typedef enum mmb_key_rule {
    MMB_KEYS_DEFAULT = 0, /* Integers for a bitmap or tally, and otherwise text. */
    MMB_KEYS_TEXT = 1,
    MMB_KEYS_BYTES = 2,
    MMB_KEYS_INT = 3,  /* A signed 64-bit decimal integer, by value: 007 is 7. */
    MMB_KEYS_IP = 4,   /* IPv4 or IPv6, by value: ::ffff:1.2.3.4 and 1.2.3.4/32 are 1.2.3.4. */
    MMB_KEYS_HEX = 5,  /* Pairs of hexadecimal digits in either case, or a UUID with its hyphens. */
    MMB_KEYS_UINT = 6, /* An unsigned 64-bit decimal integer, by value. */
    /* A DNS name in any ASCII case, with or without its last dot: labels of 1 to 63 letters,
     * digits, hyphens and underscores, and at most 253 bytes. A URL or a name in Unicode is
     * invalid. */
    MMB_KEYS_HOST = 7,
    /* As MMB_KEYS_HOST, and a stored name also holds every name beneath it. Only for an exact set:
     * in a filter, one false positive on "com" would hold all of it. */
    MMB_KEYS_DOMAIN = 8,
} mmb_key_rule;

/* The values from low to high, both included. It is empty if low > high. The ends are signed under
 * every rule: under MMB_KEYS_UINT a bitmap or tally holds only values below 2^63. */
typedef struct mmb_range {
    int64_t low;
    int64_t high;
} mmb_range;

/* "text", "bytes", "int", "ip", "hex", "uint", "host" or "domain"; NULL for anything else. */
MMB_API const char *mmb_key_rule_name(mmb_key_rule rule);

/* MMB_OK if the key is one valid key under the rule, as a filter takes it: IPv6 is, and a range is
 * not. Otherwise MMB_ERR_KEY. With a NULL err no message is made, so that a refusal is cheap. */
MMB_API mmb_status mmb_check_key(mmb_key_rule rule, mmb_key key, mmb_error *err);

/* Reads one integer (MMB_KEYS_INT, MMB_KEYS_UINT) or IPv4 address (MMB_KEYS_IP) as the library
 * does. An IPv6 address is MMB_ERR_RANGE. */
MMB_API mmb_status mmb_parse_value(mmb_key_rule rule, mmb_key key, int64_t *value, mmb_error *err);

/* Reads one value, LO-HI, or under MMB_KEYS_IP a block (192.0.2.0/24, 192.0.2.0/255.255.255.0), as
 * a bitmap's build does. What is well formed but beyond every bitmap is MMB_ERR_RANGE: IPv6, and
 * under MMB_KEYS_UINT whatever reaches 2^63. */
MMB_API mmb_status mmb_parse_range(mmb_key_rule rule, mmb_key key, mmb_range *range,
                                   mmb_error *err);

typedef enum mmb_set_operation {
    MMB_UNION = 1,
    MMB_INTERSECTION = 2,
    MMB_DIFFERENCE = 3, /* The keys of the first that are in none of the others. */
    MMB_XOR = 4,        /* The keys that are in an odd number of them. */
} mmb_set_operation;

#endif
