/* The members of a set with MMB_TRAIT_LISTS, under any key rule: all of them in order, or the range
 * or domain that holds a key. */
#ifndef MMBITS_MEMBERS_H
#define MMBITS_MEMBERS_H

#include <mmbits/set.h>

/* An IPv6 address, with its first 64 bits in `high`. Any other value is in `low` alone, as the bits
 * of the int64_t that other calls take. */
typedef struct mmb_wide_value {
    uint64_t high;
    uint64_t low;
} mmb_wide_value;

/* Consecutive members, both ends included. An IPv6 range may pass over ::ffff:0:0/96, as that of
 * ::/0 does. Those addresses are IPv4, so it never holds them, and neither end is one. */
typedef struct mmb_wide_range {
    mmb_wide_value first;
    mmb_wide_value last;
    bool is_ipv6;
} mmb_wide_range;

/* A place among a set's members. One thread at a time may use it. */
typedef struct mmb_listing mmb_listing;

/* Starts before the first member. The set must outlive the listing. On failure, *listing is NULL.
 */
MMB_API mmb_status mmb_listing_open(mmb_set *set, mmb_listing **listing, mmb_error *err);

/* Accepts NULL. */
MMB_API void mmb_listing_close(mmb_listing *listing);

/* Under int, uint and ip: stores the next maximal ranges, ascending and with IPv4 first, and at
 * most `capacity` of them. Call again until *count is 0. After a failure, every call fails. */
MMB_API mmb_status mmb_listing_next_ranges(mmb_listing *listing, mmb_wide_range *ranges,
                                           size_t capacity, size_t *count, mmb_error *err);

/* The same members one by one, as the values that other calls take. MMB_ERR_RANGE, before any is
 * given, if the set has IPv6 addresses. */
MMB_API mmb_status mmb_listing_next_values(mmb_listing *listing, int64_t *values, size_t capacity,
                                           size_t *count, mmb_error *err);

typedef struct mmb_listed_key {
    mmb_key key;       /* In its canonical spelling. It is valid until the listing's next call. */
    bool is_exception; /* Under MMB_KEYS_DOMAIN: it is freed from a name above it. */
} mmb_listed_key;

/* The same under every other rule. Keys come in the order of memcmp. Domains come in that of their
 * labels from the right, so that each is followed by those beneath it. */
MMB_API mmb_status mmb_listing_next_keys(mmb_listing *listing, mmb_listed_key *keys,
                                         size_t capacity, size_t *count, mmb_error *err);

typedef struct mmb_cidr_block {
    mmb_wide_value address;
    unsigned prefix_length;
} mmb_cidr_block;
#define MMB_MAX_CIDR_BLOCKS 256

/* Stores the fewest blocks that hold just a range of addresses, ascending, and returns how many. */
MMB_API size_t mmb_cidr_blocks(const mmb_wide_range *range,
                               mmb_cidr_block blocks[MMB_MAX_CIDR_BLOCKS]);

/* What makes a key a member. */
typedef struct mmb_match {
    mmb_wide_range range; /* Under int, uint and ip: the maximal range that holds it. */
    /* Under other rules, part of the key as it was given: the nearest stored domain at or above it,
     * or else all of it. */
    mmb_key key;
} mmb_match;

/* As mmb_has_many and mmb_has_ints, and each key whose answer is MMB_YES gets its match. */
MMB_API mmb_status mmb_which_many(mmb_set *set, const mmb_key *keys, size_t count,
                                  mmb_answer *answers, mmb_match *matches, mmb_error *err);
MMB_API mmb_status mmb_which_ints(mmb_set *set, const int64_t *values, size_t count,
                                  mmb_answer *answers, mmb_match *matches, mmb_error *err);

#endif
