/* A build's sample, on its own. It is saved as words: a tag for how the keys were hashed, the
 * ceiling, and the hashes. */
#include "core/hash.h"
#include "kinds/bloom/sample.h"
#include "kinds/kind.h"

#include <mmbits/estimator.h>
#include <stdlib.h>

enum {
    BLOCK = 256,
    AT_TAG = 0,
    AT_CEILING = 1,
    AT_HASHES = 2,
};

struct mmb_estimator {
    mmb_hasher hasher;
    mmb_sample sample;
    uint64_t saved[AT_HASHES + MMB_SAMPLE_LIMIT];
};

mmb_status mmb_estimator_new(const mmb_params *given, mmb_estimator **out, mmb_error *err)
{
    *out = NULL;
    mmb_params params;
    MMB_TRY(mmb_resolve_params(given, &params, err));
    if (!mmb_kind_has(params.kind, MMB_TRAIT_HAS_CAPACITY))
        return MMB_FAIL(err, MMB_ERR_ARGUMENT, "a %s has no capacity",
                        mmb_kind_traits(params.kind)->noun);
    mmb_estimator *estimator = calloc(1, sizeof *estimator);
    if (!estimator)
        return MMB_FAIL_MEMORY(err);

    estimator->hasher = mmb_hasher_of(&params);
    const mmb_status status = mmb_sample_init(&estimator->sample, err);
    if (status == MMB_OK)
        *out = estimator;
    else
        mmb_estimator_free(estimator);
    return status;
}

void mmb_estimator_free(mmb_estimator *estimator)
{
    if (estimator)
        mmb_sample_free(&estimator->sample);
    free(estimator);
}

static mmb_status add(mmb_estimator *estimator, mmb_batch batch, mmb_error *err)
{
    MMB_TRY(mmb_check_batch(estimator->hasher.rule, batch, err));
    for (size_t at = 0, count; at < batch.count; at += count) {
        uint64_t hashes[BLOCK];
        count = mmb_hash_batch(&estimator->hasher, mmb_batch_slice(batch, at, BLOCK), hashes);
        if (count == 0)
            return mmb_invalid_key(estimator->hasher.rule, batch, at, err);
        mmb_sample_add(&estimator->sample, hashes, count);
    }
    return MMB_OK;
}

mmb_status mmb_estimator_add_many(mmb_estimator *estimator, const mmb_key *keys, size_t count,
                                  mmb_error *err)
{
    return add(estimator, mmb_key_batch(keys, count), err);
}

mmb_status mmb_estimator_add_ints(mmb_estimator *estimator, const int64_t *values, size_t count,
                                  mmb_error *err)
{
    return add(estimator, mmb_value_batch(values, count), err);
}

static uint64_t tag_of(const mmb_hasher *hasher)
{
    const uint8_t rule[] = {(uint8_t)hasher->rule, hasher->ignore_case};
    return XXH3_64bits_withSeed(rule, sizeof rule, hasher->seed);
}

mmb_key mmb_estimator_save(mmb_estimator *estimator)
{
    uint64_t *saved = estimator->saved;
    saved[AT_TAG] = tag_of(&estimator->hasher);
    saved[AT_CEILING] = estimator->sample.ceiling;
    const size_t count = mmb_sample_list(&estimator->sample, saved + AT_HASHES);
    return (mmb_key){saved, (AT_HASHES + count) * sizeof *saved};
}

mmb_status mmb_estimator_absorb(mmb_estimator *estimator, mmb_key saved, mmb_error *err)
{
    uint64_t *words = estimator->saved;
    const size_t count = saved.size / sizeof *words;
    if (saved.size % sizeof *words != 0 || count < AT_HASHES ||
        saved.size > sizeof estimator->saved)
        return MMB_FAIL(err, MMB_ERR_DAMAGED, "a saved estimator has an impossible size");
    memmove(words, saved.data, saved.size);
    if (words[AT_TAG] != tag_of(&estimator->hasher))
        return MMB_FAIL(err, MMB_ERR_MISMATCH, "a saved estimator has another key rule or seed");
    if (words[AT_CEILING] < MMB_SAMPLE_LIMIT - 1)
        return MMB_FAIL(err, MMB_ERR_DAMAGED, "a saved estimator has an impossible level");

    mmb_sample_lower(&estimator->sample, words[AT_CEILING]);
    mmb_sample_add(&estimator->sample, words + AT_HASHES, count - AT_HASHES);
    return MMB_OK;
}

uint64_t mmb_estimator_capacity(const mmb_estimator *estimator)
{
    return mmb_sample_capacity(&estimator->sample);
}
