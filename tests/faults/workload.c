#include "workload.h"

enum {
    KEYS_PER_ADD = 4
};

struct bounds bounds_of_either(struct bounds a, struct bounds b)
{
    return (struct bounds){a.least & b.least, a.most | b.most};
}

bool bounds_allow(struct bounds bounds, mmb_kind kind, key_mask keys)
{
    return !(bounds.least & ~keys) && (!is_dense(kind) || !(keys & ~bounds.most));
}

struct workload workload_new(mmb_kind kind, key_mask keys)
{
    struct workload workload = {.kind = kind, .reach = 1};
    for (unsigned key = 0; key < KEYS; key++)
        workload.counts[key] = keys >> key & 1;
    return workload;
}

static bool is_free(const struct workload *workload, unsigned key)
{
    return !((workload->busy | workload->unknown) & KEY_BIT(key));
}

key_mask choose_keys_to_add(struct workload *workload)
{
    /* No counter is taken to where it would stick. */
    const unsigned most = workload->kind == MMB_COUNTING || workload->kind == MMB_TALLY ? 2 : 1;
    key_mask keys = 0;
    for (int i = 0; i < KEYS_PER_ADD; i++) {
        const unsigned key = random_below(workload->reach);
        if (workload->counts[key] < most && is_free(workload, key) && !(keys & KEY_BIT(key))) {
            workload->counts[key]++;
            keys |= KEY_BIT(key);
        }
    }

    workload->reach += random_below(KEYS / 2);
    if (workload->reach > KEYS)
        workload->reach = KEYS;
    return keys;
}

key_mask choose_keys_to_remove(struct workload *workload)
{
    key_mask keys = 0;
    for (unsigned key = 0; key < KEYS; key++) {
        if (workload->counts[key] > 0 && is_free(workload, key) && random_below(2)) {
            workload->counts[key]--;
            keys |= KEY_BIT(key);
        }
    }
    return keys;
}

struct bounds workload_bounds(const struct workload *workload)
{
    key_mask keys = 0;
    for (unsigned key = 0; key < KEYS; key++)
        keys |= workload->counts[key] ? KEY_BIT(key) : 0;
    return (struct bounds){keys & ~workload->unknown, keys | workload->unknown};
}
