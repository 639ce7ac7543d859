/* Digests and UUIDs, as MMB_KEYS_HEX takes them. */
#ifndef MMB_CORE_DIGEST_H
#define MMB_CORE_DIGEST_H

#include "core/bytes.h"
#include "core/parse.h"

#define MMB_UUID_DIGITS 32

static inline bool mmb_has_uuid_hyphens(mmb_key key)
{
    const uint8_t *text = key.data;
    return key.size == MMB_UUID_DIGITS + 4 && text[8] == '-' && text[13] == '-' &&
           text[18] == '-' && text[23] == '-';
}

/* If the key has a UUID's size and hyphens, copies the rest of it to `digits` and returns that.
 * Any other key comes back as it is. */
static inline mmb_key mmb_without_hyphens(mmb_key key, uint8_t digits[MMB_UUID_DIGITS])
{
    const uint8_t *text = key.data;
    if (!mmb_has_uuid_hyphens(key))
        return key;
    memcpy(digits, text, 8);
    memcpy(digits + 8, text + 9, 4);
    memcpy(digits + 12, text + 14, 4);
    memcpy(digits + 16, text + 19, 4);
    memcpy(digits + 20, text + 24, 12);
    return (mmb_key){digits, MMB_UUID_DIGITS};
}

static inline bool mmb_is_digest(mmb_key key)
{
    const uint8_t *text = key.data;
    uint8_t stray = 0;
    for (size_t i = 0; i < key.size; i++)
        stray |= (uint8_t)(text[i] - '0') > 9 && (uint8_t)((text[i] | 0x20) - 'a') > 5;
    return key.size > 0 && key.size % 2 == 0 && !stray;
}

/* Of a key that is valid, so that only a UUID has a hyphen. */
static inline size_t mmb_count_digits(mmb_key key)
{
    key = mmb_trim(key);
    return key.size > 8 && ((const uint8_t *)key.data)[8] == '-' ? MMB_UUID_DIGITS : key.size;
}

#endif
