/* Reading one key as a set would. */
#include "core/digest.h"
#include "core/error.h"
#include "core/host.h"
#include "core/keys.h"

bool mmb_trim_key(mmb_key_rule rule, mmb_key key, mmb_key *trimmed)
{
    if (key.size > MMB_MAX_KEY_SIZE)
        return false;
    /* An empty key may have no address, and the functions of string.h need one. */
    if (key.size == 0)
        key.data = "";
    *trimmed = rule == MMB_KEYS_BYTES ? key : mmb_trim(key);
    if (mmb_rule_has_names(rule)) {
        *trimmed = mmb_without_last_dot(*trimmed);
        return mmb_check_host(*trimmed) != MMB_HOST_MALFORMED;
    }
    uint8_t digits[MMB_UUID_DIGITS];
    return rule != MMB_KEYS_HEX || mmb_is_digest(mmb_without_hyphens(*trimmed, digits));
}

static mmb_key_fault find_fault(mmb_key_rule rule, mmb_key key)
{
    if (mmb_rule_has_values(rule)) {
        int64_t value;
        const mmb_key_fault fault = mmb_parse_key(rule, key, &value, NULL);
        return fault == MMB_KEY_IPV6 ? MMB_KEY_VALID : fault;
    }
    if (key.size > MMB_MAX_KEY_SIZE)
        return MMB_KEY_TOO_LONG;
    return mmb_trim_key(rule, key, &key) ? MMB_KEY_VALID : MMB_KEY_MALFORMED;
}

mmb_status mmb_check_key(mmb_key_rule rule, mmb_key key, mmb_error *err)
{
    if (!mmb_key_rule_name(rule))
        return MMB_FAIL(err, MMB_ERR_ARGUMENT, "unknown key rule");
    const mmb_key_fault fault = find_fault(rule, key);
    return fault == MMB_KEY_VALID ? MMB_OK : mmb_key_error(rule, key, fault, err);
}

static mmb_status require_values(mmb_key_rule rule, mmb_error *err)
{
    if (!mmb_rule_has_values(rule))
        return MMB_FAIL(err, MMB_ERR_ARGUMENT, "only the key rules int, uint and ip have values");
    return MMB_OK;
}

mmb_status mmb_parse_value(mmb_key_rule rule, mmb_key key, int64_t *value, mmb_error *err)
{
    MMB_TRY(require_values(rule, err));
    const mmb_key_fault fault = mmb_parse_key(rule, key, value, NULL);
    return fault == MMB_KEY_VALID ? MMB_OK : mmb_key_error(rule, key, fault, err);
}

mmb_status mmb_parse_range(mmb_key_rule rule, mmb_key key, mmb_range *range, mmb_error *err)
{
    MMB_TRY(require_values(rule, err));
    const mmb_key_fault fault = mmb_read_range(rule, key, range);
    return fault == MMB_KEY_VALID ? MMB_OK : mmb_key_error(rule, key, fault, err);
}
