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
 * Calls that take int64_t values in place of keys work under MMB_KEYS_INT, and under MMB_KEYS_IP,
 * where a value is an IPv4 address: 0x01020304 is 1.2.3.4. */
typedef enum mmb_key_rule {
    MMB_KEYS_DEFAULT = 0, /* Text for a filter, integers for a bitmap or tally. */
    MMB_KEYS_TEXT = 1,
    MMB_KEYS_BYTES = 2,
    MMB_KEYS_INT = 3, /* A signed 64-bit decimal integer, by value: 007 is 7. */
    MMB_KEYS_IP = 4,  /* IPv4 or IPv6, by value: ::ffff:1.2.3.4 is 1.2.3.4. */
    MMB_KEYS_HEX = 5, /* A digest: pairs of hexadecimal digits, in either case. */
} mmb_key_rule;

/* The values from low to high, both included. It is empty if low > high. */
typedef struct mmb_range {
    int64_t low;
    int64_t high;
} mmb_range;

/* "text", "bytes", "int", "ip" or "hex"; NULL for anything else. */
MMB_API const char *mmb_key_rule_name(mmb_key_rule rule);

/* Reads one integer (MMB_KEYS_INT) or IPv4 address (MMB_KEYS_IP) as the library does.
 * An IPv6 address is MMB_ERR_RANGE. */
MMB_API mmb_status mmb_parse_value(mmb_key_rule rule, mmb_key key, int64_t *value, mmb_error *err);

typedef enum mmb_set_operation {
    MMB_UNION = 1,
    MMB_INTERSECTION = 2,
    MMB_DIFFERENCE = 3, /* The keys of the first that are in none of the others. */
    MMB_XOR = 4,        /* The keys that are in an odd number of them. */
} mmb_set_operation;

#endif
