/* Between keys and the strings that stand for them. */
#ifndef MMB_KINDS_EXACT_SPELLING_H
#define MMB_KINDS_EXACT_SPELLING_H

#include "core/host.h"
#include "core/keys.h"
#include "core/wide.h"

#define MMB_LABEL_SEPARATOR ' '

/* The string of a trimmed key, in `room`, which is at least as long. If mmb_keys_are_verbatim, the
 * key is its own string instead. */
mmb_key mmb_string_of_key(mmb_key_rule rule, mmb_key trimmed, uint8_t *room);

/* The canonical key, in `room`, which is at least twice as long as the string. */
mmb_key mmb_key_of_string(mmb_key_rule rule, mmb_key string, uint8_t *room);

/* Whether some key has this string, or under MMB_KEYS_IP whether it is a boundary. */
bool mmb_is_string_of_rule(const mmb_hasher *hasher, mmb_key string);

#define MMB_FIRST_ORDINAL ((mmb_u128)1 << 32)

/* For an address that is not mapped. */
static inline mmb_u128 mmb_ordinal_of_address(mmb_u128 address)
{
    return address < MMB_FIRST_MAPPED ? address + MMB_FIRST_ORDINAL : address;
}

static inline mmb_u128 mmb_address_of_ordinal(mmb_u128 ordinal)
{
    return ordinal <= MMB_LAST_MAPPED ? ordinal - MMB_FIRST_ORDINAL : ordinal;
}

mmb_key mmb_boundary_of_ordinal(mmb_u128 ordinal, uint8_t room[MMB_IPV6_SIZE]);
mmb_u128 mmb_ordinal_of_boundary(mmb_key boundary);

/* While the strings of domains go by in order: those at or above the latest. It starts as zeros. */
#define MMB_MAX_LABELS (MMB_MAX_HOST_SIZE / 2 + 1)
typedef struct mmb_ancestors {
    uint8_t latest[MMB_MAX_HOST_SIZE];
    uint8_t sizes[MMB_MAX_LABELS];
    size_t count;
} mmb_ancestors;

/* Makes this string the latest, and returns how many of the earlier ones are above it. */
size_t mmb_count_ancestors(mmb_ancestors *ancestors, mmb_key string);

#endif
