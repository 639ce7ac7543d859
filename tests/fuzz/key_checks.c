#include "key_checks.h"
#include "simd/kernels.h"

#include "core/keys.h"
#include "core/wide.h"
#include "fuzz.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <errno.h>

/* The key as a string without the blanks around it, to be freed. */
static char *trimmed_copy(mmb_key key, size_t *size)
{
    const char *start = key.data;
    const char *end = start + key.size;
    while (start < end && isspace((unsigned char)*start))
        start++;
    while (start < end && isspace((unsigned char)end[-1]))
        end--;
    *size = (size_t)(end - start);
    char *copy = calloc(*size + 1, 1);
    REQUIRE(copy);
    return memcpy(copy, start, *size);
}

static void compare_with_libc(mmb_key_rule rule, mmb_key key, bool valid, int64_t value)
{
    size_t size;
    char *text = trimmed_copy(key, &size);
    struct in_addr address;
    if (rule == MMB_KEYS_INT) {
        char *end;
        errno = 0;
        const int64_t expected = strtoll(text, &end, 10);
        REQUIRE(valid == (size > 0 && end == text + size && errno == 0));
        REQUIRE(!valid || value == expected);
    } else if (rule == MMB_KEYS_UINT) {
        char *end;
        errno = 0;
        const uint64_t expected = strtoull(text, &end, 10);
        REQUIRE(valid == (size > 0 && *text != '-' && end == text + size && errno == 0));
        REQUIRE(!valid || (uint64_t)value == expected);
    } else if (strlen(text) == size && inet_pton(AF_INET, text, &address) == 1) {
        REQUIRE(valid && value == ntohl(address.s_addr));
    }
    free(text);
}

static void compare_ipv6_with_libc(mmb_key key)
{
    size_t size;
    char *text = trimmed_copy(key, &size);
    uint8_t expected[MMB_IPV6_SIZE];
    uint8_t parsed[MMB_IPV6_SIZE];
    int64_t value;
    const mmb_key_fault fault = mmb_parse_key(MMB_KEYS_IP, key, &value, parsed);

    REQUIRE(fault == mmb_parse_key(MMB_KEYS_IP, key, &value, NULL));
    if (strlen(text) == size && inet_pton(AF_INET6, text, expected) == 1)
        REQUIRE(fault != MMB_KEY_MALFORMED && memcmp(parsed, expected, sizeof parsed) == 0);
    else if (memchr(text, ':', size) && !memchr(text, '/', size))
        REQUIRE(fault == MMB_KEY_MALFORMED);
    free(text);
}

static void check_range(mmb_key_rule rule, mmb_key key, bool is_value, int64_t value)
{
    mmb_range range;
    const mmb_key_fault fault = mmb_read_range(rule, key, &range);
    if (is_value && rule == MMB_KEYS_UINT && value < 0)
        REQUIRE(fault == MMB_KEY_TOO_HIGH && range.low > range.high);
    else
        REQUIRE(!is_value || (fault == MMB_KEY_VALID && range.low == value && range.high == value));
    if (fault != MMB_KEY_VALID) {
        mmb_error err;
        check_error(mmb_key_error(rule, key, fault, &err), &err);
        return;
    }
    REQUIRE(range.low <= range.high);
    REQUIRE(mmb_value_fits_rule(rule, range.low) && mmb_value_fits_rule(rule, range.high));

    char text[2 * sizeof(mmb_value_text)];
    const mmb_value_text low = mmb_spell_value(rule, range.low);
    const mmb_value_text high = mmb_spell_value(rule, range.high);
    snprintf(text, sizeof text, "%s-%s", low.text, high.text);
    mmb_range again;
    REQUIRE(mmb_read_range(rule, key_of(text), &again) == MMB_KEY_VALID);
    REQUIRE(again.low == range.low && again.high == range.high);
}

static bool read_ipv6_by_libc(const char *text, mmb_u128 *address)
{
    uint8_t bytes[MMB_IPV6_SIZE] = {0};
    const bool valid = inet_pton(AF_INET6, text, bytes) == 1;
    *address = mmb_load_big128(bytes);
    return valid;
}

/* The ends of a block or range of IPv6 addresses that is spelled plainly. */
static bool model_ipv6_range(char *text, mmb_u128 *first, mmb_u128 *last)
{
    char *second = text + strcspn(text, "/-");
    const char mark = *second;
    if (!mark)
        return false;
    *second++ = '\0';
    if (!read_ipv6_by_libc(text, first))
        return false;
    if (mark == '-')
        return read_ipv6_by_libc(second, last) && *first <= *last;

    char *end;
    const unsigned long prefix_length = strtoul(second, &end, 10);
    if (!isdigit((unsigned char)*second) || *end || prefix_length > 128)
        return false;
    const mmb_u128 hosts = mmb_low_bits128(128 - (unsigned)prefix_length);
    *last = *first | hosts;
    return (*first & hosts) == 0;
}

/* They cover the range and no more, but for the mapped addresses, which count for nothing. */
static void check_cidr_blocks(const mmb_wide_range *range)
{
    mmb_cidr_block blocks[MMB_MAX_CIDR_BLOCKS];
    const size_t count = mmb_cidr_blocks(range, blocks);
    mmb_u128 next = mmb_join128(range->first);
    mmb_u128 last = 0;
    for (size_t i = 0; i < count; i++) {
        const mmb_u128 hosts =
            mmb_low_bits128((range->is_ipv6 ? 128 : 32) - blocks[i].prefix_length);
        REQUIRE(mmb_join128(blocks[i].address) == next && (next & hosts) == 0);
        last = mmb_is_mapped(next | hosts) ? MMB_FIRST_MAPPED - 1 : next | hosts;
        next = last == MMB_FIRST_MAPPED - 1 ? MMB_LAST_MAPPED + 1 : last + 1;
    }
    REQUIRE(count > 0 && last == mmb_join128(range->last));
}

static void check_address_range(mmb_key key)
{
    mmb_wide_range range;
    const bool valid = mmb_read_wide_range(MMB_KEYS_IP, key, &range) == MMB_KEY_VALID;
    if (valid)
        check_cidr_blocks(&range);

    size_t size;
    char *text = trimmed_copy(key, &size);
    mmb_u128 first;
    mmb_u128 last;
    if (strlen(text) == size && model_ipv6_range(text, &first, &last)) {
        REQUIRE(valid && range.is_ipv6 == !(mmb_is_mapped(first) && mmb_is_mapped(last)));
        const mmb_u128 offset = range.is_ipv6 ? 0 : MMB_FIRST_MAPPED;
        if (range.is_ipv6 && mmb_is_mapped(first))
            first = MMB_LAST_MAPPED + 1;
        if (range.is_ipv6 && mmb_is_mapped(last))
            last = MMB_FIRST_MAPPED - 1;
        REQUIRE(mmb_join128(range.first) + offset == first);
        REQUIRE(mmb_join128(range.last) + offset == last);
    }
    free(text);
}

/* `hash` is NULL if the key has none. */
static void check_value(const mmb_hasher *hasher, mmb_key key, const uint64_t *hash)
{
    int64_t value = 0;
    const mmb_status status = mmb_parse_value(hasher->rule, key, &value, NULL);
    compare_with_libc(hasher->rule, key, status == MMB_OK, value);
    if (hasher->rule == MMB_KEYS_IP) {
        compare_ipv6_with_libc(key);
        check_address_range(key);
    }
    check_range(hasher->rule, key, status == MMB_OK, value);
    if (status != MMB_OK)
        return;

    uint64_t by_value;
    REQUIRE(mmb_hash_batch(hasher, mmb_value_batch(&value, 1), &by_value) == 1);
    REQUIRE(hash && *hash == by_value);
}

/* These two make a trimmed key canonical but for its case, and say whether it is valid. */
static bool model_digest(char *text, size_t *size)
{
    static const char layout[] = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
    const bool is_uuid = *size == sizeof layout - 1 && text[8] == '-';
    size_t digits = 0;
    for (size_t i = 0; i < *size; i++) {
        const bool is_hyphen = is_uuid && layout[i] == '-';
        if (is_hyphen ? text[i] != '-' : !isxdigit((unsigned char)text[i]))
            return false;
        if (!is_hyphen)
            text[digits++] = text[i];
    }
    *size = digits;
    return digits > 0 && digits % 2 == 0;
}

static bool model_host(const char *text, size_t *size)
{
    *size -= *size > 0 && text[*size - 1] == '.';
    size_t label = 0;
    for (size_t i = 0; i < *size; i++) {
        if (text[i] == '.' && label > 0)
            label = 0;
        else if (++label > 63 ||
                 !(isalnum((unsigned char)text[i]) || text[i] == '-' || text[i] == '_'))
            return false;
    }
    return label > 0 && *size <= 253;
}

/* `hash` is NULL if the key has none. */
static void check_digest_or_host(mmb_key_rule rule, mmb_key key, const uint64_t *hash)
{
    size_t size;
    char *text = trimmed_copy(key, &size);
    const bool valid = rule == MMB_KEYS_HEX ? model_digest(text, &size) : model_host(text, &size);
    REQUIRE(valid == (hash != NULL));
    for (size_t i = 0; i < size; i++)
        text[i] = (char)tolower((unsigned char)text[i]);

    const mmb_hasher of_bytes = {.rule = MMB_KEYS_BYTES};
    uint64_t expected;
    REQUIRE(mmb_hash_batch(&of_bytes, mmb_key_batch(&(mmb_key){text, size}, 1), &expected) == 1);
    REQUIRE(!hash || *hash == expected);
    free(text);
}

void check_key(mmb_key_rule rule, mmb_key key)
{
    char *copy = exact_copy(key.data, key.size);
    key.data = copy;

    const mmb_hasher hasher = {.rule = rule, .ignore_case = rule == MMB_KEYS_TEXT};
    const mmb_batch batch = mmb_key_batch(&key, 1);
    uint64_t hash;
    const bool valid = mmb_hash_batch(&hasher, batch, &hash) == 1;
    REQUIRE(mmb_check_key(rule, key, NULL) == (valid ? MMB_OK : MMB_ERR_KEY));
    if (!valid) {
        mmb_error err;
        REQUIRE(rule != MMB_KEYS_TEXT && rule != MMB_KEYS_BYTES);
        check_error(mmb_invalid_key(rule, batch, 0, &err), &err);
    }
    if (mmb_rule_has_values(rule))
        check_value(&hasher, key, valid ? &hash : NULL);
    if (rule == MMB_KEYS_HEX || rule == MMB_KEYS_HOST)
        check_digest_or_host(rule, key, valid ? &hash : NULL);
    if (rule == MMB_KEYS_HOST)
        REQUIRE(mmb_check_key(MMB_KEYS_DOMAIN, key, NULL) == (valid ? MMB_OK : MMB_ERR_KEY));
    free(copy);
}
