#include "workload.h"

enum {
    KEYS_PER_ADD = 4
};

struct bounds bounds_of_either(struct bounds a, struct bounds b)
{
    return (struct bounds){a.least & b.least, a.most | b.most};
}

struct bounds bounds_without(struct bounds bounds, key_mask keys)
{
    return (struct bounds){bounds.least & ~keys, bounds.most & ~keys};
}

bool bounds_allow(struct bounds bounds, mmb_kind kind, key_mask keys)
{
    const bool has_most = is_dense(kind) || kind == MMB_WINDOW;
    return !(bounds.least & ~keys) && (!has_most || !(keys & ~bounds.most));
}

struct workload workload_new(mmb_kind kind, key_mask keys)
{
    struct workload workload = {.kind = kind, .reach = 1};
    for (unsigned key = 0; key < KEYS; key++) {
        workload.counts[key] = keys >> key & 1;
        workload.added_in[key] = current_quarter;
    }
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
            workload->added_in[key] = current_quarter;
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

key_mask keys_expiring(const struct workload *workload, unsigned quarters)
{
    key_mask keys = 0;
    for (unsigned key = 0; key < KEYS && workload->kind == MMB_WINDOW; key++)
        if (workload->added_in[key] + QUARTERS_TO_FORGET <= current_quarter + quarters)
            keys |= KEY_BIT(key);
    return keys;
}

key_mask pass_quarters(struct workload *workload, unsigned quarters)
{
    const key_mask keys = keys_expiring(workload, quarters);
    current_quarter += quarters;
    for (unsigned key = 0; key < KEYS; key++)
        if (keys & KEY_BIT(key))
            workload->counts[key] = 0;
    workload->unknown &= ~keys;
    return keys;
}

unsigned any_quarters(void)
{
    static const unsigned choices[] = {0, 0, 1, 2, 3, 3, 4, QUARTERS_TO_FORGET};
    return choices[random_below(COUNT_OF(choices))];
}

struct bounds workload_bounds(const struct workload *workload)
{
    key_mask keys = 0;
    for (unsigned key = 0; key < KEYS; key++)
        keys |= workload->counts[key] ? KEY_BIT(key) : 0;
    return (struct bounds){keys & ~workload->unknown, keys | workload->unknown};
}
