/* From a caller's keys to records in a lane's partitions. */
#include "core/hash.h"
#include "counter/counter.h"
#include "simd/kernels.h"

enum {
    BLOCK = 256
};

/* One call's hold on a lane. A bad key is reported to the caller, and any other failure kept. */
struct intake {
    mmb_counter *counter;
    unsigned lane;
    mmb_partitions *partitions;
    unsigned weight;
    mmb_error *failure;
};

static mmb_status empty_lane(const struct intake *intake)
{
    mmb_counter *counter = intake->counter;
    mmb_table *table = &counter->each[intake->lane].table;
    if (counter->narrow)
        MMB_TRY(mmb_narrow_absorb(counter->narrow, intake->partitions, intake->failure));

    if (counter->each[intake->lane].has_hashed_keys &&
        counter->each[intake->lane].longest_key + MMB_TABLE_OVERHEAD <= counter->table_memory) {
        if (!table->memory)
            MMB_TRY(mmb_table_init(table, counter->table_memory,
                                   counter->options.question == MMB_ASK_SETS, intake->failure));
        MMB_TRY(
            mmb_spill_combined(intake->partitions, counter->hashed_count, table, intake->failure));
    }
    return mmb_partitions_spill(intake->partitions, intake->failure);
}

MMB_INLINE mmb_status append(const struct intake *intake, size_t index, size_t size,
                             uint8_t **record)
{
    while (MMB_UNLIKELY(!(*record = mmb_partitions_append(intake->partitions, index, size))))
        MMB_TRY(empty_lane(intake));
    return MMB_OK;
}

/* Starts a hashed record, and gives the place for its key. */
MMB_INLINE mmb_status append_hashed(const struct intake *intake, uint64_t hash, size_t size,
                                    uint8_t **key)
{
    intake->counter->each[intake->lane].has_hashed_keys = true;
    MMB_TRY(append(intake, mmb_reduce(hash, intake->counter->hashed_count), MMB_RECORD_HEAD + size,
                   key));
    *key = mmb_write_record_head(*key, (uint32_t)hash, size, intake->weight);
    return MMB_OK;
}

MMB_INLINE mmb_status add_fixed_key(const struct intake *intake, const void *key, size_t size)
{
    uint8_t *place;
    MMB_TRY(append_hashed(intake, XXH3_64bits(key, size), size, &place));
    memcpy(place, key, size);
    return MMB_OK;
}

MMB_INLINE mmb_status add_value(const struct intake *intake, int64_t value)
{
    const mmb_counter *counter = intake->counter;
    if (!counter->narrow || (uint64_t)value > UINT32_MAX) {
        const uint64_t key = mmb_value_key(value);
        return add_fixed_key(intake, &key, sizeof key);
    }

    uint8_t *record;
    MMB_TRY(append(intake, counter->hashed_count + (size_t)(value >> MMB_SLAB_SHIFT),
                   sizeof(uint32_t), &record));
    mmb_store32(record, mmb_narrow_record((uint32_t)value, intake->weight));
    return MMB_OK;
}

static mmb_status add_values(struct intake intake, mmb_batch batch, mmb_error *err)
{
    const mmb_key_rule rule = intake.counter->hasher.rule;
    for (size_t i = 0; i < batch.count; i++) {
        if (!mmb_value_fits_rule(rule, batch.values[i]))
            return mmb_invalid_key(rule, batch, i, err);
        MMB_TRY(add_value(&intake, batch.values[i]));
    }
    return MMB_OK;
}

static mmb_status add_parsed(struct intake intake, mmb_batch batch, mmb_error *err)
{
    const mmb_key_rule rule = intake.counter->hasher.rule;
    uint8_t ipv6[MMB_IPV6_KEY_SIZE] = {MMB_IPV6_TAG};
    for (size_t at = 0; at < batch.count;) {
        int64_t values[BLOCK];
        const size_t offered = mmb_min(BLOCK, batch.count - at);
        const size_t count =
            mmb_best_kernels()->parse_values(rule, batch.keys + at, offered, values);
        MMB_TRY(add_values(intake, mmb_value_batch(values, count), err));
        at += count;
        if (count == offered)
            continue;
        if (mmb_parse_key(rule, batch.keys[at], values, ipv6 + 1) != MMB_KEY_IPV6)
            return mmb_invalid_key(rule, batch, at, err);
        MMB_TRY(add_fixed_key(&intake, ipv6, sizeof ipv6));
        at++;
    }
    return MMB_OK;
}

static mmb_status fail_too_long(size_t size, size_t index, mmb_error *err)
{
    return mmb_error_at(err,
                        MMB_FAIL(err, MMB_ERR_MEMORY,
                                 "a key of %zu bytes needs a memory budget of %zuM", size,
                                 (size_t)mmb_divide_up(size * 16, MMB_MIB)),
                        index);
}

static mmb_status add_strings(struct intake intake, mmb_batch batch, mmb_error *err)
{
    mmb_counter *counter = intake.counter;
    const mmb_hasher *hasher = &counter->hasher;
    const bool folds = hasher->ignore_case || hasher->rule == MMB_KEYS_HEX;
    size_t *longest = &counter->each[intake.lane].longest_key;

    for (size_t at = 0; at < batch.count;) {
        uint64_t hashes[BLOCK];
        const size_t count = mmb_hash_batch(hasher, mmb_batch_slice(batch, at, BLOCK), hashes);
        if (count == 0)
            return mmb_invalid_key(hasher->rule, batch, at, err);

        for (size_t i = 0; i < count; i++, at++) {
            const mmb_key key =
                hasher->rule == MMB_KEYS_BYTES ? batch.keys[at] : mmb_trim(batch.keys[at]);
            if (key.size > counter->key_limit)
                return fail_too_long(key.size, at, err);
            *longest = mmb_max(*longest, key.size);

            uint8_t *place;
            MMB_TRY(append_hashed(&intake, hashes[i], key.size, &place));
            if (folds)
                mmb_fold_case(place, key.data, key.size);
            else if (key.size > 0)
                memcpy(place, key.data, key.size);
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

    const unsigned lane = mmb_lane_take(&counter->lanes);
    const struct intake intake = {counter, lane, &counter->partitions[lane], 1U << side,
                                  mmb_lane_failure(&counter->lanes, lane)};
    mmb_status status = intake.failure->status;
    if (status == MMB_OK && !batch.keys)
        status = add_values(intake, batch, err);
    else if (status == MMB_OK)
        status = (mmb_rule_has_values(rule) ? add_parsed : add_strings)(intake, batch, err);
    return mmb_lane_leave(&counter->lanes, lane, status, err);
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
