/* Keys and key rules in words. */
#include "core/bytes.h"
#include "core/error.h"
#include "core/host.h"
#include "core/keys.h"

#include <inttypes.h>
#include <stdio.h>

const char *mmb_key_rule_name(mmb_key_rule rule)
{
    static const char *const names[] = {
        [MMB_KEYS_TEXT] = "text", [MMB_KEYS_BYTES] = "bytes",  [MMB_KEYS_INT] = "int",
        [MMB_KEYS_IP] = "ip",     [MMB_KEYS_HEX] = "hex",      [MMB_KEYS_UINT] = "uint",
        [MMB_KEYS_HOST] = "host", [MMB_KEYS_DOMAIN] = "domain"};
    return (size_t)rule < MMB_LENGTH(names) ? names[rule] : NULL;
}

mmb_value_text mmb_spell_value(mmb_key_rule rule, int64_t value)
{
    mmb_value_text spelled;
    const uint32_t address = (uint32_t)value;
    if (rule == MMB_KEYS_IP && value == address)
        (void)snprintf(spelled.text, sizeof spelled.text, "%u.%u.%u.%u", address >> 24,
                       address >> 16 & 255, address >> 8 & 255, address & 255);
    else if (rule == MMB_KEYS_UINT)
        (void)snprintf(spelled.text, sizeof spelled.text, "%" PRIu64, (uint64_t)value);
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
static const char *why_not_an_integer(mmb_key_rule rule, const char *text)
{
    int64_t address;
    uint8_t ipv6[MMB_IPV6_SIZE];
    const mmb_key key = {text, strlen(text)};
    if (mmb_parse_key(MMB_KEYS_IP, key, &address, ipv6) != MMB_KEY_MALFORMED)
        return rule == MMB_KEYS_INT ? "is an IP address, but the key rule is int"
                                    : "is an IP address, but the key rule is uint";
    if (rule == MMB_KEYS_UINT &&
        mmb_parse_key(MMB_KEYS_INT, key, &address, ipv6) != MMB_KEY_MALFORMED)
        return "has a minus sign, but the key rule is uint; the rule int takes negative values";
    if (strpbrk(text, "eE") && is_made_of(text, "+-0123456789.,eE"))
        return "is not an integer: scientific notation may have lost digits; write them all";
    if (strpbrk(text, ".,'_") && is_made_of(text, "+-0123456789.,'_"))
        return "is not an integer: write it without thousands separators or decimals";
    return "is not an integer";
}

static const char *why_refused(mmb_key_rule rule, mmb_key key, mmb_key_fault fault,
                               const char *text)
{
    mmb_range range;
    switch (fault) {
    case MMB_KEY_OVERFLOW:
        if (rule == MMB_KEYS_UINT)
            return "does not fit an unsigned 64-bit integer";
        return mmb_read_range(MMB_KEYS_UINT, key, &range) == MMB_KEY_TOO_HIGH
                   ? "does not fit a signed 64-bit integer; the key rule uint takes up to 2^64 - 1"
                   : "does not fit a signed 64-bit integer";
    case MMB_KEY_MIXED_FAMILIES:
        return "is a range with one end in IPv4 and the other in IPv6";
    case MMB_KEY_BAD_MASK:
        return "has a mask that is not contiguous: a netmask is ones and then zeros, as in "
               "255.255.255.0";
    case MMB_KEY_WIDE_BLOCK:
        return memchr(key.data, ':', key.size) && !memchr(key.data, '.', key.size)
                   ? "is a block wider than /16 with host bits set; the download may have been cut "
                     "short"
                   : "is a block wider than /8 with host bits set; the download may have been cut "
                     "short";
    case MMB_KEY_IPV6:
        return "is IPv6, and a bitmap holds only IPv4; an exact set holds both";
    case MMB_KEY_TOO_HIGH:
        return "is outside the span: a bitmap holds no value above 9223372036854775807";
    default:
        break;
    }

    if (rule == MMB_KEYS_HEX)
        return "is not a hex digest, which is an even number of the digits 0-9 and a-f, or a UUID";
    if (mmb_rule_has_names(rule))
        return mmb_why_not_a_host(mmb_without_last_dot(key));
    if (mmb_read_range(rule, key, &range) != MMB_KEY_MALFORMED)
        return "is a range, not one key; ranges serve only to store keys in a bitmap or exact set";
    return rule == MMB_KEYS_IP ? "is not an IP address" : why_not_an_integer(rule, text);
}

mmb_status mmb_key_error(mmb_key_rule rule, mmb_key key, mmb_key_fault fault, mmb_error *err)
{
    const mmb_status status = mmb_is_beyond_bitmaps(fault) ? MMB_ERR_RANGE : MMB_ERR_KEY;
    if (!err)
        return status;
    if (fault == MMB_KEY_TOO_LONG)
        return MMB_FAIL(err, status, "a key of %zu bytes is longer than the limit of 16 MiB",
                        key.size);
    key = mmb_trim(key);
    const mmb_excerpt shown = mmb_excerpt_of(key.data, key.size);
    if (fault == MMB_KEY_REVERSED)
        return MMB_FAIL(err, status, "the range '%s' ends before it starts", shown.text);
    return MMB_FAIL(err, status, "'%s' %s", shown.text, why_refused(rule, key, fault, shown.text));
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

mmb_status mmb_refuse_domains(mmb_key_rule rule, mmb_error *err)
{
    if (rule == MMB_KEYS_DOMAIN)
        return MMB_FAIL(err, MMB_ERR_ARGUMENT,
                        "only an exact set takes the key rule domain; the rule host takes the same "
                        "names, each by itself");
    return MMB_OK;
}

mmb_status mmb_check_batch(mmb_key_rule rule, mmb_batch batch, mmb_error *err)
{
    if (batch.values && !mmb_rule_has_values(rule))
        return MMB_FAIL(err, MMB_ERR_ARGUMENT,
                        "integers are not keys under the rule %s; they need int, uint or ip",
                        mmb_key_rule_name(rule));
    return MMB_OK;
}
