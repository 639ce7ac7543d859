#include "kinds/exact/spelling.h"

#include "core/digest.h"

static mmb_key reverse_labels(mmb_key name, uint8_t separator, uint8_t new_separator, uint8_t *room)
{
    const uint8_t *label = name.data;
    for (size_t left = name.size;;) {
        const uint8_t *end = memchr(label, separator, left);
        const size_t size = end ? (size_t)(end - label) : left;
        left -= size;
        memcpy(room + left, label, size);
        if (!end)
            return (mmb_key){room, name.size};
        room[--left] = new_separator;
        label = end + 1;
    }
}

static unsigned digit_value(uint8_t digit)
{
    return (digit & 15U) + 9 * (digit >> 6);
}

mmb_key mmb_string_of_key(mmb_key_rule rule, mmb_key trimmed, uint8_t *room)
{
    if (rule == MMB_KEYS_HEX) {
        uint8_t uuid[MMB_UUID_DIGITS];
        const mmb_key key = mmb_without_hyphens(trimmed, uuid);
        const uint8_t *digits = key.data;
        for (size_t i = 0; i < key.size / 2; i++)
            room[i] = (uint8_t)(digit_value(digits[2 * i]) << 4 | digit_value(digits[2 * i + 1]));
        return (mmb_key){room, key.size / 2};
    }
    if (rule == MMB_KEYS_DOMAIN)
        trimmed = reverse_labels(trimmed, '.', MMB_LABEL_SEPARATOR, room);
    mmb_fold_case(room, trimmed.data, trimmed.size);
    return (mmb_key){room, trimmed.size};
}

mmb_key mmb_key_of_string(mmb_key_rule rule, mmb_key string, uint8_t *room)
{
    if (rule == MMB_KEYS_DOMAIN)
        return reverse_labels(string, MMB_LABEL_SEPARATOR, '.', room);
    if (rule != MMB_KEYS_HEX)
        return (mmb_key){memcpy(room, string.data, string.size), string.size};

    const uint8_t *bytes = string.data;
    for (size_t i = 0; i < 2 * string.size; i++)
        room[i] = (uint8_t) "0123456789abcdef"[i % 2 ? bytes[i / 2] & 15 : bytes[i / 2] >> 4];
    return (mmb_key){room, 2 * string.size};
}

static bool has_capitals(mmb_key string)
{
    const uint8_t *bytes = string.data;
    uint8_t found = 0;
    for (size_t i = 0; i < string.size; i++)
        found |= (uint8_t)(bytes[i] - 'A') < 26;
    return found;
}

bool mmb_is_string_of_rule(const mmb_hasher *hasher, mmb_key string)
{
    uint8_t name[MMB_MAX_HOST_SIZE];
    switch (hasher->rule) {
    case MMB_KEYS_TEXT:
        return mmb_trim(string).size == string.size &&
               !(hasher->ignore_case && has_capitals(string));
    case MMB_KEYS_HEX:
        return string.size > 0 && string.size <= MMB_MAX_KEY_SIZE / 2;
    case MMB_KEYS_HOST:
        return mmb_check_host(string) == MMB_HOST_LOWER_CASE;
    case MMB_KEYS_DOMAIN:
        return string.size <= sizeof name && !memchr(string.data, '.', string.size) &&
               mmb_check_host(mmb_key_of_string(MMB_KEYS_DOMAIN, string, name)) ==
                   MMB_HOST_LOWER_CASE;
    case MMB_KEYS_IP:
        return string.size - 1 < MMB_IPV6_SIZE && ((const uint8_t *)string.data)[string.size - 1] &&
               mmb_ordinal_of_boundary(string) >= MMB_FIRST_ORDINAL;
    default:
        return true;
    }
}

mmb_key mmb_boundary_of_ordinal(mmb_u128 ordinal, uint8_t room[MMB_IPV6_SIZE])
{
    size_t size = MMB_IPV6_SIZE;
    mmb_store_big128(room, ordinal);
    while (size > 0 && room[size - 1] == 0)
        size--;
    return (mmb_key){room, size};
}

mmb_u128 mmb_ordinal_of_boundary(mmb_key boundary)
{
    uint8_t bytes[MMB_IPV6_SIZE] = {0};
    memcpy(bytes, boundary.data, boundary.size);
    return mmb_load_big128(bytes);
}

size_t mmb_count_ancestors(mmb_ancestors *ancestors, mmb_key string)
{
    const uint8_t *bytes = string.data;
    size_t above = ancestors->count;
    for (; above > 0; above--) {
        const size_t size = ancestors->sizes[above - 1];
        if (size < string.size && bytes[size] == MMB_LABEL_SEPARATOR &&
            memcmp(bytes, ancestors->latest, size) == 0)
            break;
    }
    memcpy(ancestors->latest, bytes, string.size);
    ancestors->sizes[above] = (uint8_t)string.size;
    ancestors->count = above + 1;
    return above;
}
