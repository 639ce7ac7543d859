#include "kinds/bind.h"

static mmb_status hash_unusual_key(mmb_set *set, mmb_key key, bool *found, mmb_error *err)
{
    uint64_t hash;
    return mmb_hash_key(&set->file.header.hasher, key, &hash) ? mmb_has_hash(set, hash, found, err)
                                                              : mmb_ask_key(set, key, found, err);
}

mmb_status mmb_parse_unusual_key(mmb_set *set, mmb_key key, bool *found, mmb_error *err)
{
    int64_t value;
    return mmb_parse_key(set->file.header.hasher.rule, key, &value, NULL) == MMB_KEY_VALID
               ? set->direct.has_int(set, value, found, err)
               : mmb_ask_key(set, key, found, err);
}

void mmb_bind_values(mmb_set *set, mmb_value_query *has_int, mmb_key_query *has_unusual_key)
{
    const mmb_direct_steps *steps = &set->file.kernels->direct;
    const mmb_key_rule rule = set->file.header.hasher.rule;
    set->direct.has_key = rule == MMB_KEYS_IP     ? steps->parse_address
                          : rule == MMB_KEYS_UINT ? steps->parse_unsigned
                                                  : steps->parse_integer;
    set->direct.has_int = has_int;
    set->direct.has_unusual_key = has_unusual_key;
}

void mmb_bind_hashes(mmb_set *set, mmb_hash_query *has_hash)
{
    const mmb_direct_steps *steps = &set->file.kernels->direct;
    const mmb_hasher *hasher = &set->file.header.hasher;
    mmb_direct *direct = &set->direct;
    mmb_prepare_hasher(&direct->hasher, hasher);
    direct->guard = set->file.mapping.guard;
    atomic_init(&direct->has_hash, has_hash);
    direct->has_unusual_hash = has_hash;
    direct->has_unusual_int = mmb_ask_value;
    direct->has_unusual_key = hash_unusual_key;

    if (mmb_rule_has_values(hasher->rule))
        mmb_bind_values(set,
                        hasher->rule == MMB_KEYS_IP ? steps->hash_address : steps->hash_integer,
                        hash_unusual_key);
    else
        direct->has_key = steps->hash_key[mmb_form_of_keys(hasher)];
}
