/* The calls of change.h. Keys are hashed or parsed before any lock is taken, so that writers hold
 * one only for their stores. */
#include "core/quick_hash.h"
#include "sets/set.h"
#include "store/hold.h"
#include "store/sync.h"

#include <mmbits/change.h>

static mmb_status require_writer(const mmb_set *set, mmb_error *err)
{
    MMB_TRY(mmb_require_of(set, MMB_TRAIT_ADDS, err));
    if (!set->writes)
        return MMB_FAIL(err, MMB_ERR_ARGUMENT, "%s: is not open for writing", set->file.path);
    return MMB_OK;
}

/* A writer that has been overwritten must learn it here, and give up its locks. */
static mmb_status conclude_change(mmb_set *set, mmb_status status, mmb_error *err)
{
    status = mmb_conclude(set, status, err);
    if (status == MMB_ERR_REPLACED || status == MMB_ERR_DAMAGED)
        MMB_TRY(mmb_check_session(&set->writer, err));
    return status;
}

static mmb_excerpt spell_key(mmb_key_rule rule, mmb_batch batch, size_t index)
{
    if (batch.keys)
        return mmb_excerpt_of(batch.keys[index].data, batch.keys[index].size);
    const mmb_value_text value = mmb_spell_value(rule, batch.values[index]);
    return mmb_excerpt_of(value.text, strlen(value.text));
}

__attribute__((noinline)) static mmb_status
change(mmb_set *set, mmb_operation operation, mmb_batch batch, mmb_answer *answers, mmb_error *err)
{
    const mmb_key_rule rule = set->file.header.hasher.rule;
    MMB_TRY(require_writer(set, err));
    MMB_TRY(mmb_check_batch(rule, batch, err));
    if (mmb_is_removal(operation))
        MMB_TRY(mmb_require_of(set, MMB_TRAIT_REMOVES, err));

    for (size_t at = 0; at < batch.count;) {
        mmb_answer unwanted[MMB_CHANGE_BATCH];
        size_t done = 0;
        const mmb_status status =
            set->kind->change(&set->writer, operation, mmb_batch_slice(batch, at, MMB_CHANGE_BATCH),
                              answers ? answers + at : unwanted, &done, err);
        at += done;
        if (status == MMB_ERR_ABSENT || status == MMB_ERR_SATURATED)
            mmb_set_error(
                err, status, 0, "%s: cannot remove '%s': %s", set->file.path,
                spell_key(rule, batch, at).text,
                status == MMB_ERR_ABSENT
                    ? "it is not in the filter, and removing a list with non-members in it "
                      "can make members go missing"
                    : "it was added three times or more, and the tally has lost count");
        MMB_TRY(mmb_error_at(err, conclude_change(set, status, err), at));
    }
    return MMB_OK;
}

/* For a kind that has add_hash, and so has been through mmb_bind_hashes. */
MMB_INLINE bool hash_one(const mmb_set *set, mmb_batch batch, uint64_t *hash)
{
    const mmb_quick_hasher *quick = &set->direct.hasher;
    const mmb_key_rule rule = quick->plain.rule;
    if (!batch.keys) {
        *hash = mmb_hash_value(rule, batch.values[0], quick->plain.seed);
        return mmb_rule_has_values(rule) && mmb_value_fits_rule(rule, batch.values[0]);
    }
    /* Under either rule, a key with nothing to trim is its own bytes. */
    if (mmb_keys_are_verbatim(&quick->plain) &&
        mmb_hash_quickly(MMB_FORM_TEXT, quick, batch.keys[0], hash))
        return true;
    uint64_t unusual = 0;
    const bool is_valid = mmb_hash_key(&quick->plain, batch.keys[0], &unusual);
    *hash = unusual;
    return is_valid;
}

/* The hash is made inline, and handed over in a register: a key that went through memory would keep
 * the CPU from overlapping one call's cache miss with the next. */
MMB_INLINE mmb_status change_one(mmb_set *set, mmb_operation operation, mmb_batch batch,
                                 bool *found, mmb_error *err)
{
    mmb_answer answer = MMB_NO;
    mmb_status status;
    uint64_t hash;
    if (set->writes && set->kind->add_hash && !mmb_is_removal(operation) &&
        hash_one(set, batch, &hash)) {
        status = set->kind->add_hash(&set->writer, operation, hash, &answer, err);
        status = status == MMB_OK ? MMB_OK : conclude_change(set, status, err);
    } else {
        status = change(set, operation, batch, &answer, err);
    }
    if (found)
        *found = answer == MMB_YES;
    return status;
}

__attribute__((flatten)) mmb_status mmb_add(mmb_set *set, mmb_key key, mmb_error *err)
{
    return change_one(set, MMB_ADD, mmb_key_batch(&key, 1), NULL, err);
}

mmb_status mmb_add_int(mmb_set *set, int64_t value, mmb_error *err)
{
    return change_one(set, MMB_ADD, mmb_value_batch(&value, 1), NULL, err);
}

mmb_status mmb_add_many(mmb_set *set, const mmb_key *keys, size_t count, mmb_error *err)
{
    return change(set, MMB_ADD, mmb_key_batch(keys, count), NULL, err);
}

mmb_status mmb_add_ints(mmb_set *set, const int64_t *values, size_t count, mmb_error *err)
{
    return change(set, MMB_ADD, mmb_value_batch(values, count), NULL, err);
}

mmb_status mmb_test_and_add(mmb_set *set, mmb_key key, bool *found, mmb_error *err)
{
    return change_one(set, MMB_TEST_AND_ADD, mmb_key_batch(&key, 1), found, err);
}

mmb_status mmb_test_and_add_int(mmb_set *set, int64_t value, bool *found, mmb_error *err)
{
    return change_one(set, MMB_TEST_AND_ADD, mmb_value_batch(&value, 1), found, err);
}

mmb_status mmb_test_and_add_many(mmb_set *set, const mmb_key *keys, size_t count,
                                 mmb_answer *answers, mmb_error *err)
{
    return change(set, MMB_TEST_AND_ADD, mmb_key_batch(keys, count), answers, err);
}

mmb_status mmb_test_and_add_ints(mmb_set *set, const int64_t *values, size_t count,
                                 mmb_answer *answers, mmb_error *err)
{
    return change(set, MMB_TEST_AND_ADD, mmb_value_batch(values, count), answers, err);
}

mmb_status mmb_remove(mmb_set *set, mmb_key key, bool *found, mmb_error *err)
{
    return change_one(set, MMB_DISCARD, mmb_key_batch(&key, 1), found, err);
}

mmb_status mmb_remove_int(mmb_set *set, int64_t value, bool *found, mmb_error *err)
{
    return change_one(set, MMB_DISCARD, mmb_value_batch(&value, 1), found, err);
}

mmb_status mmb_remove_many(mmb_set *set, const mmb_key *keys, size_t count, mmb_answer *answers,
                           mmb_error *err)
{
    return change(set, MMB_REMOVE, mmb_key_batch(keys, count), answers, err);
}

mmb_status mmb_remove_ints(mmb_set *set, const int64_t *values, size_t count, mmb_answer *answers,
                           mmb_error *err)
{
    return change(set, MMB_REMOVE, mmb_value_batch(values, count), answers, err);
}

mmb_status mmb_discard_many(mmb_set *set, const mmb_key *keys, size_t count, mmb_answer *answers,
                            mmb_error *err)
{
    return change(set, MMB_DISCARD, mmb_key_batch(keys, count), answers, err);
}

mmb_status mmb_discard_ints(mmb_set *set, const int64_t *values, size_t count, mmb_answer *answers,
                            mmb_error *err)
{
    return change(set, MMB_DISCARD, mmb_value_batch(values, count), answers, err);
}

static mmb_status change_range(mmb_set *set, mmb_operation operation, mmb_range range,
                               mmb_error *err)
{
    MMB_TRY(require_writer(set, err));
    MMB_TRY(mmb_require_of(set, MMB_TRAIT_TAKES_RANGES, err));
    if (range.low > range.high)
        return MMB_OK;
    mmb_answer found;
    return conclude_change(
        set, set->kind->change_range(&set->writer, operation, range, &found, err), err);
}

mmb_status mmb_add_range(mmb_set *set, mmb_range range, mmb_error *err)
{
    return change_range(set, MMB_ADD, range, err);
}

mmb_status mmb_remove_range(mmb_set *set, mmb_range range, mmb_error *err)
{
    return change_range(set, MMB_REMOVE, range, err);
}

mmb_status mmb_sync(mmb_set *set, mmb_error *err)
{
    MMB_TRY(require_writer(set, err));
    MMB_TRY(conclude_change(set, mmb_sync_changes(&set->writer, err), err));
    return mmb_check_path(&set->file, err);
}
