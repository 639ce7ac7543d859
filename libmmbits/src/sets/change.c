/* The calls of change.h. Keys are hashed or parsed before any lock is taken, so that writers hold
 * one only for their stores. */
#include "sets/change.h"
#include "core/key_hash.h"
#include "sets/set.h"
#include "store/hold.h"
#include "store/sync.h"

#include <mmbits/change.h>

enum {
    KEYS_AT_ONCE = 4096,
};

static mmb_status require_writer(const mmb_set *set, mmb_error *err)
{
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

/* Converts keys up to the first that needs more thought. */
static size_t convert(const mmb_header *header, mmb_operation operation, mmb_batch batch,
                      uint64_t *keys)
{
    if (mmb_is_filter(header->kind))
        return mmb_hash_batch(&header->hasher, batch, keys);
    return mmb_is_removal(operation) ? mmb_positions_to_ask(header, batch, keys)
                                     : mmb_positions_to_store(header, batch, keys);
}

static mmb_status change_run(mmb_set *set, mmb_operation operation, mmb_run run, mmb_answer *found,
                             mmb_error *err)
{
    return conclude_change(set, mmb_change_run(&set->writer, operation, run, found, err), err);
}

static mmb_status remove_range(mmb_set *set, mmb_range range, mmb_answer *found, mmb_error *err)
{
    mmb_run run;
    *found = MMB_NO;
    if (!mmb_clip_range(&set->file.header, range, &run))
        return MMB_OK;
    return change_run(set, MMB_REMOVE, run, found, err);
}

/* Applies the key that conversion stopped at, if it is a range, and otherwise explains it. */
static mmb_status change_odd_key(mmb_set *set, mmb_operation operation, mmb_batch batch,
                                 mmb_answer *found, mmb_error *err)
{
    const mmb_header *header = &set->file.header;
    const mmb_key_rule rule = header->hasher.rule;
    const bool takes_ranges = header->kind == MMB_BITMAP && operation != MMB_TEST_AND_ADD;
    if (mmb_is_filter(header->kind))
        return mmb_invalid_key(rule, batch, 0, err);

    if (!mmb_is_removal(operation)) {
        mmb_run run;
        MMB_TRY(mmb_run_of_key(header, batch, 0, takes_ranges, &run, err));
        return change_run(set, operation, run, found, err);
    }
    if (!takes_ranges || !batch.keys)
        return mmb_invalid_key(rule, batch, 0, err);

    mmb_range range;
    const mmb_key_fault fault = mmb_read_range(rule, batch.keys[0], &range);
    if (fault != MMB_KEY_VALID && !mmb_is_beyond_bitmaps(fault))
        return mmb_key_error(rule, batch.keys[0], fault, err);
    return remove_range(set, range, found, err);
}

static mmb_excerpt spell_key(mmb_key_rule rule, mmb_batch batch, size_t index)
{
    if (batch.keys)
        return mmb_excerpt_of(batch.keys[index].data, batch.keys[index].size);
    const mmb_value_text value = mmb_spell_value(rule, batch.values[index]);
    return mmb_excerpt_of(value.text, strlen(value.text));
}

/* Applies at least one key or fails, and says in *done how many it applied. */
static mmb_status change_some(mmb_set *set, mmb_operation operation, mmb_batch batch,
                              mmb_answer *answers, size_t *done, mmb_error *err)
{
    uint64_t keys[KEYS_AT_ONCE];
    mmb_change change = {operation, keys, convert(&set->file.header, operation, batch, keys),
                         answers, 0};
    if (change.count == 0) {
        MMB_TRY(change_odd_key(set, operation, batch, answers, err));
        *done = 1;
        return MMB_OK;
    }

    mmb_writer *writer = &set->writer;
    const mmb_status status = mmb_is_filter(set->file.header.kind)
                                  ? mmb_change_filter(writer, &change, err)
                                  : mmb_change_cells(writer, &change, err);
    *done = change.done;
    if (status == MMB_ERR_ABSENT || status == MMB_ERR_SATURATED)
        mmb_set_error(err, status, 0, "%s: cannot remove '%s': %s", set->file.path,
                      spell_key(set->file.header.hasher.rule, batch, change.done).text,
                      status == MMB_ERR_ABSENT
                          ? "it is not in the filter, and removing a list with non-members in it "
                            "can make members go missing"
                          : "it was added three times or more, and the tally has lost count");
    return conclude_change(set, status, err);
}

__attribute__((noinline)) static mmb_status
change(mmb_set *set, mmb_operation operation, mmb_batch batch, mmb_answer *answers, mmb_error *err)
{
    const mmb_header *header = &set->file.header;
    MMB_TRY(require_writer(set, err));
    MMB_TRY(mmb_check_batch(header->hasher.rule, batch, err));
    if (mmb_is_removal(operation) && header->kind == MMB_BLOOM)
        return MMB_FAIL(err, MMB_ERR_ARGUMENT,
                        "%s: a plain Bloom filter cannot remove keys; a counting filter can",
                        set->file.path);

    for (size_t at = 0; at < batch.count;) {
        mmb_answer unwanted[KEYS_AT_ONCE];
        size_t done = 0;
        const mmb_status status =
            change_some(set, operation, mmb_batch_slice(batch, at, KEYS_AT_ONCE),
                        answers ? answers + at : unwanted, &done, err);
        at += done;
        MMB_TRY(mmb_error_at(err, status, at));
    }
    return MMB_OK;
}

/* A filter's key goes straight to its line, unless there is something to refuse. */
MMB_INLINE mmb_status change_one(mmb_set *set, mmb_operation operation, mmb_batch batch,
                                 bool *found, mmb_error *err)
{
    const mmb_header *header = &set->file.header;
    const mmb_hasher *hasher = &header->hasher;
    mmb_answer answer = MMB_NO;
    mmb_status status;
    uint64_t hash;
    if (set->writes && mmb_is_filter(header->kind) && !mmb_is_removal(operation) &&
        (batch.keys || mmb_rule_has_values(hasher->rule)) && mmb_hash_one(hasher, batch, &hash)) {
        status = mmb_change_filter_key(&set->writer, operation, hash, &answer, err);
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

mmb_status mmb_add_range(mmb_set *set, mmb_range range, mmb_error *err)
{
    MMB_TRY(require_writer(set, err));
    MMB_TRY(mmb_require_bitmap(set->file.header.kind, set->file.path, err));
    if (range.low > range.high)
        return MMB_OK;

    mmb_run run;
    mmb_answer found;
    MMB_TRY(mmb_run_of_range(&set->file.header, range, &run, err));
    return change_run(set, MMB_ADD, run, &found, err);
}

mmb_status mmb_remove_range(mmb_set *set, mmb_range range, mmb_error *err)
{
    mmb_answer found;
    MMB_TRY(require_writer(set, err));
    MMB_TRY(mmb_require_bitmap(set->file.header.kind, set->file.path, err));
    return remove_range(set, range, &found, err);
}

mmb_status mmb_sync(mmb_set *set, mmb_error *err)
{
    MMB_TRY(require_writer(set, err));
    MMB_TRY(conclude_change(set, mmb_sync_changes(&set->writer, err), err));
    return mmb_check_path(&set->file, err);
}
