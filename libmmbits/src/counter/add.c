/* From a caller's keys to records in a workspace's partitions, or to probes of the semijoin. */
#include "core/digest.h"
#include "core/hash.h"
#include "core/host.h"
#include "counter/counter.h"
#include "simd/kernels.h"

enum {
    BLOCK = MMB_SEMIJOIN_BATCH
};

/* One call, and the workspace that it holds. That keeps any failure other than a bad key. */
struct adder {
    mmb_counter *counter;
    unsigned workspace;
    mmb_partitions *partitions;
    unsigned weight;
    mmb_error *failure;
};

static void hold_workspace(struct adder *adder, unsigned workspace)
{
    adder->workspace = workspace;
    adder->partitions = &adder->counter->partitions[workspace];
    adder->failure = mmb_workspace_failure(&adder->counter->workspaces, workspace);
}

/* Moves to another workspace, or empties this one. Nothing spills until each has been full, or a
 * lone thread would get only a share of the memory. */
__attribute__((noinline)) static mmb_status find_room(struct adder *adder)
{
    mmb_counter *counter = adder->counter;
    counter->has_filled[adder->workspace] = true;
    for (unsigned other = 0; other < counter->workspaces.count; other++) {
        if (!counter->has_filled[other]) {
            mmb_workspace_change(&counter->workspaces, adder->workspace, other);
            hold_workspace(adder, other);
            return adder->failure->status;
        }
    }

    mmb_error *err = adder->failure;
    mmb_table *table = &counter->each[adder->workspace].table;
    if (counter->narrow)
        MMB_TRY(mmb_narrow_absorb(counter->narrow, adder->partitions, err));
    if (counter->each[adder->workspace].hashed_records > 0 &&
        counter->each[adder->workspace].longest_key + MMB_TABLE_OVERHEAD <= counter->table_memory) {
        if (!table->memory)
            MMB_TRY(mmb_table_init(table, counter->table_memory,
                                   counter->options.question == MMB_ASK_SETS, err));
        MMB_TRY(mmb_spill_combined(adder->partitions, counter->hashed_count, table, err));
    }
    return mmb_partitions_spill(adder->partitions, err);
}

/* Making room may move the adder to another workspace. */
MMB_INLINE mmb_status append(struct adder *adder, size_t index, size_t size, uint8_t **record)
{
    while (MMB_UNLIKELY(!(*record = mmb_partitions_append(adder->partitions, index, size))))
        MMB_TRY(find_room(adder));
    return MMB_OK;
}

/* Starts a hashed record, and gives the place for its key. */
MMB_INLINE mmb_status append_hashed(struct adder *adder, uint64_t hash, size_t size, uint8_t **key)
{
    mmb_counter *counter = adder->counter;
    MMB_TRY(append(adder, mmb_reduce(hash, counter->hashed_count), MMB_RECORD_HEAD + size, key));
    counter->each[adder->workspace].hashed_records++;
    *key = mmb_write_record_head(*key, (uint32_t)hash, size, adder->weight);
    return MMB_OK;
}

MMB_INLINE mmb_status add_fixed_key(struct adder *adder, const void *key, size_t size)
{
    uint8_t *place;
    MMB_TRY(append_hashed(adder, XXH3_64bits(key, size), size, &place));
    memcpy(place, key, size);
    return MMB_OK;
}

MMB_INLINE mmb_status add_value(struct adder *adder, mmb_key_rule rule, int64_t value)
{
    const mmb_counter *counter = adder->counter;
    if (!counter->narrow || (uint64_t)value > UINT32_MAX) {
        const uint64_t key = mmb_value_key(rule, value);
        return add_fixed_key(adder, &key, sizeof key);
    }

    uint8_t *record;
    MMB_TRY(append(adder, counter->hashed_count + (size_t)(value >> MMB_SLAB_SHIFT),
                   sizeof(uint32_t), &record));
    mmb_store32(record, mmb_narrow_record((uint32_t)value, adder->weight));
    return MMB_OK;
}

static mmb_status add_values(struct adder *adder, mmb_batch batch, mmb_error *err)
{
    const mmb_key_rule rule = adder->counter->hasher.rule;
    for (size_t i = 0; i < batch.count; i++) {
        if (!mmb_value_fits_rule(rule, batch.values[i]))
            return mmb_invalid_key(rule, batch, i, err);
        MMB_TRY(add_value(adder, rule, batch.values[i]));
    }
    return MMB_OK;
}

static mmb_status add_parsed(struct adder *adder, mmb_batch batch, mmb_error *err)
{
    const mmb_key_rule rule = adder->counter->hasher.rule;
    uint8_t ipv6[MMB_IPV6_KEY_SIZE] = {MMB_IPV6_TAG};
    for (size_t at = 0; at < batch.count;) {
        int64_t values[BLOCK];
        const size_t offered = mmb_min(BLOCK, batch.count - at);
        const size_t count =
            mmb_best_kernels()->parse_values(rule, batch.keys + at, offered, false, values);
        MMB_TRY(add_values(adder, mmb_value_batch(values, count), err));
        at += count;
        if (count == offered)
            continue;
        if (mmb_parse_key(rule, batch.keys[at], values, ipv6 + 1) != MMB_KEY_IPV6)
            return mmb_invalid_key(rule, batch, at, err);
        MMB_TRY(add_fixed_key(adder, ipv6, sizeof ipv6));
        at++;
    }
    return MMB_OK;
}

static mmb_status store_strings(struct adder *adder, const mmb_key *keys, const uint64_t *hashes,
                                size_t count)
{
    mmb_counter *counter = adder->counter;
    const bool folds = mmb_folds_case(&counter->hasher);
    for (size_t i = 0; i < count; i++) {
        const mmb_key key = keys[i];
        uint8_t *place;
        MMB_TRY(append_hashed(adder, hashes[i], key.size, &place));
        size_t *longest = &counter->each[adder->workspace].longest_key;
        *longest = mmb_max(*longest, key.size);
        if (folds)
            mmb_fold_case(place, key.data, key.size);
        else if (key.size > 0)
            memcpy(place, key.data, key.size);
    }
    return MMB_OK;
}

/* Trims keys as their rule says, up to the first that is then too long, and returns its index. */
static size_t trim_strings(const mmb_counter *counter, const mmb_key *given, size_t count,
                           mmb_key *keys)
{
    const bool trims = counter->hasher.rule != MMB_KEYS_BYTES;
    size_t i = 0;
    for (; i < count; i++) {
        keys[i] = trims ? mmb_trim(given[i]) : given[i];
        if (keys[i].size > counter->key_limit)
            break;
    }
    return i;
}

/* Leaves trimmed keys with nothing but their case to tell them from their canonical bytes. */
static void drop_punctuation(mmb_key_rule rule, mmb_key *keys, size_t count,
                             uint8_t (*digits)[MMB_UUID_DIGITS])
{
    if (rule == MMB_KEYS_HOST)
        for (size_t i = 0; i < count; i++)
            keys[i] = mmb_without_last_dot(keys[i]);
    else if (rule == MMB_KEYS_HEX)
        for (size_t i = 0; i < count; i++)
            keys[i] = mmb_without_hyphens(keys[i], digits[i]);
}

static mmb_status add_strings(struct adder *adder, mmb_batch batch, mmb_error *err)
{
    const mmb_counter *counter = adder->counter;
    const mmb_hasher *hasher = &counter->hasher;
    for (size_t at = 0; at < batch.count;) {
        uint64_t hashes[BLOCK];
        const size_t valid = mmb_hash_batch(hasher, mmb_batch_slice(batch, at, BLOCK), hashes);
        if (valid == 0)
            return mmb_invalid_key(hasher->rule, batch, at, err);

        mmb_key keys[BLOCK];
        const size_t count = trim_strings(counter, batch.keys + at, valid, keys);
        uint8_t digits[BLOCK][MMB_UUID_DIGITS];
        drop_punctuation(hasher->rule, keys, count, digits);
        if (counter->semijoin.slots)
            mmb_semijoin_probe(&counter->semijoin, keys, hashes, count);
        else
            MMB_TRY(store_strings(adder, keys, hashes, count));
        at += count;
        if (count < valid) {
            const size_t size = keys[count].size;
            const mmb_status status =
                MMB_FAIL(err, MMB_ERR_MEMORY, "a key of %zu bytes needs a memory budget of %zuM",
                         size, (size_t)mmb_divide_up(size * 16, MMB_MIB));
            return mmb_error_at(err, status, at);
        }
    }
    return MMB_OK;
}

static mmb_status add(mmb_counter *counter, unsigned side, mmb_batch batch, mmb_error *err)
{
    const mmb_key_rule rule = counter->hasher.rule;
    MMB_TRY(mmb_check_unfinished(counter, err));
    MMB_TRY(mmb_check_batch(rule, batch, err));
    if (side > (counter->options.question == MMB_ASK_SETS))
        return MMB_FAIL(err, MMB_ERR_ARGUMENT, "this question has no side %u", side);
    if (side == 0 && counter->first_side_ended)
        return MMB_FAIL(err, MMB_ERR_ARGUMENT, "side 0 has ended");
    if (side == 1 && !counter->second_side_begun)
        counter->second_side_begun = true;

    struct adder adder = {.counter = counter, .weight = 1U << side};
    hold_workspace(&adder, mmb_workspace_take(&counter->workspaces));
    mmb_status status = adder.failure->status;
    if (status == MMB_OK && !batch.keys)
        status = add_values(&adder, batch, err);
    else if (status == MMB_OK)
        status = (mmb_rule_has_values(rule) ? add_parsed : add_strings)(&adder, batch, err);
    return mmb_workspace_leave(&counter->workspaces, adder.workspace, status, err);
}

mmb_status mmb_counter_add_many(mmb_counter *counter, unsigned side, const mmb_key *keys,
                                size_t count, mmb_error *err)
{
    return add(counter, side, mmb_key_batch(keys, count), err);
}

mmb_status mmb_counter_add_ints(mmb_counter *counter, unsigned side, const int64_t *values,
                                size_t count, mmb_error *err)
{
    return add(counter, side, mmb_value_batch(values, count), err);
}
