/* Keys and key rules in words. */
#include "core/bytes.h"
#include "core/error.h"
#include "core/keys.h"

#include <inttypes.h>
#include <stdio.h>

const char *mmb_key_rule_name(mmb_key_rule rule)
{
    static const char *const names[] = {[MMB_KEYS_TEXT] = "text",
                                        [MMB_KEYS_BYTES] = "bytes",
                                        [MMB_KEYS_INT] = "int",
                                        [MMB_KEYS_IP] = "ip",
                                        [MMB_KEYS_HEX] = "hex"};
    return (size_t)rule < MMB_LENGTH(names) ? names[rule] : NULL;
}

mmb_value_text mmb_spell_value(mmb_key_rule rule, int64_t value)
{
    mmb_value_text spelled;
    const uint32_t address = (uint32_t)value;
    if (rule == MMB_KEYS_IP && value == address)
        (void)snprintf(spelled.text, sizeof spelled.text, "%u.%u.%u.%u", address >> 24,
                       address >> 16 & 255, address >> 8 & 255, address & 255);
    else
        (void)snprintf(spelled.text, sizeof spelled.text, "%" PRId64, value);
    return spelled;
}

static bool is_made_of(const char *text, const char *characters)
{
    return text[strspn(text, characters)] == '\0' && strpbrk(text, "0123456789");
}

/* Spreadsheets write integers in forms that lose digits or depend on the locale. None is guessed
 * at, but each is named. */
static const char *why_not_an_integer(const char *text)
{
    int64_t address;
    uint8_t ipv6[MMB_IPV6_SIZE];
    const mmb_key key = {text, strlen(text)};
    if (mmb_parse_key(MMB_KEYS_IP, key, &address, ipv6) != MMB_KEY_MALFORMED)
        return "is an IP address, but the key rule is int";
    if (strpbrk(text, "eE") && is_made_of(text, "+-0123456789.,eE"))
        return "is not an integer: scientific notation may have lost digits; write them all";
    if (strpbrk(text, ".,'_") && is_made_of(text, "+-0123456789.,'_"))
        return "is not an integer: write it without thousands separators or decimals";
    return "is not an integer";
}

static const char *why_malformed(mmb_key_rule rule, mmb_key key, const char *text)
{
    mmb_range range;
    if (rule == MMB_KEYS_HEX)
        return "is not a hex digest, which is an even number of the digits 0-9 and a-f";
    if (mmb_parse_range(rule, key, &range) != MMB_KEY_MALFORMED)
        return "is a range, not one key; ranges serve only to build or change a bitmap";
    return rule == MMB_KEYS_INT ? why_not_an_integer(text) : "is not an IP address";
}

mmb_status mmb_key_error(mmb_key_rule rule, mmb_key key, mmb_key_fault fault, mmb_error *err)
{
    const mmb_key trimmed = mmb_trim(key);
    const mmb_excerpt shown = mmb_excerpt_of(trimmed.data, trimmed.size);
    switch (fault) {
    case MMB_KEY_TOO_LONG:
        return MMB_FAIL(err, MMB_ERR_KEY, "a key of %zu bytes is longer than the limit of 16 MiB",
                        key.size);
    case MMB_KEY_OVERFLOW:
        return MMB_FAIL(err, MMB_ERR_KEY, "'%s' does not fit a signed 64-bit integer", shown.text);
    case MMB_KEY_REVERSED:
        return MMB_FAIL(err, MMB_ERR_KEY, "the range '%s' ends before it starts", shown.text);
    case MMB_KEY_IPV6:
        return MMB_FAIL(err, MMB_ERR_RANGE,
                        "'%s' is IPv6, and a bitmap holds only IPv4; a Bloom filter holds single "
                        "addresses of both",
                        shown.text);
    default:
        return MMB_FAIL(err, MMB_ERR_KEY, "'%s' %s", shown.text,
                        why_malformed(rule, key, shown.text));
    }
}

mmb_status mmb_invalid_key(mmb_key_rule rule, mmb_batch batch, size_t index, mmb_error *err)
{
    if (!batch.keys)
        return mmb_error_at(err,
                            MMB_FAIL(err, MMB_ERR_KEY,
                                     "%" PRId64 " is not an IPv4 address, which is 0 to 4294967295",
                                     batch.values[index]),
                            index);

    const mmb_key key = batch.keys[index];
    mmb_key_fault fault = key.size > MMB_MAX_KEY_SIZE ? MMB_KEY_TOO_LONG : MMB_KEY_MALFORMED;
    if (mmb_rule_has_values(rule)) {
        int64_t value;
        uint8_t ipv6[MMB_IPV6_SIZE];
        fault = mmb_parse_key(rule, key, &value, ipv6);
    }
    return mmb_error_at(err, mmb_key_error(rule, key, fault, err), index);
}

mmb_status mmb_check_batch(mmb_key_rule rule, mmb_batch batch, mmb_error *err)
{
    if (batch.values && !mmb_rule_has_values(rule))
        return MMB_FAIL(err, MMB_ERR_ARGUMENT,
                        "integers are not keys under the rule %s; they need int or ip",
                        mmb_key_rule_name(rule));
    return MMB_OK;
}

mmb_status mmb_parse_value(mmb_key_rule rule, mmb_key key, int64_t *value, mmb_error *err)
{
    if (!mmb_rule_has_values(rule))
        return MMB_FAIL(err, MMB_ERR_ARGUMENT, "only the key rules int and ip have values");
    uint8_t ipv6[MMB_IPV6_SIZE];
    const mmb_key_fault fault = mmb_parse_key(rule, key, value, ipv6);
    return fault == MMB_KEY_VALID ? MMB_OK : mmb_key_error(rule, key, fault, err);
}
