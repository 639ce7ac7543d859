/* Asking DCSO and Guava filters. Both are classic filters, in which each of a key's bits is a cache
 * miss of its own, so a block's keys take each step together and drop out at their first zero. */
#include "foreign/filter.h"
#include "sets/query.h"
#include "simd/cells.h"

#include <murmurhash.h>

#define FNV_OFFSET 0xCBF29CE484222325U
#define FNV_PRIME 0x100000001B3U
#define DCSO_MODULUS (UINT64_MAX - 58)
#define DCSO_MULTIPLIER (UINT64_MAX - 1468)

struct candidate {
    uint64_t hash;
    uint64_t stride; /* Guava's. */
    uint64_t bit;
    size_t place;
};

static uint64_t dcso_hash(const uint8_t *bytes, size_t size)
{
    uint64_t hash = FNV_OFFSET;
    for (size_t i = 0; i < size; i++)
        hash = hash * FNV_PRIME ^ bytes[i];
    return hash % DCSO_MODULUS;
}

static bool start(const mmb_foreign_info *facts, mmb_key_rule rule, mmb_batch block, size_t place,
                  struct candidate *candidate)
{
    int64_t value = block.keys ? 0 : block.values[place];
    mmb_key key = block.keys ? block.keys[place] : (mmb_key){0};
    if (key.size > MMB_MAX_KEY_SIZE)
        return false;
    if (rule == MMB_KEYS_INT) {
        if (block.keys && mmb_parse_value(MMB_KEYS_INT, key, &value, NULL) != MMB_OK)
            return false;
        key = (mmb_key){&value, sizeof value};
    }

    uint64_t halves[2] = {0};
    if (facts->format == MMB_DCSO)
        halves[0] = dcso_hash(key.data, key.size);
    else
        lmmh_x64_128(key.size ? key.data : "", (unsigned)key.size, 0, halves);
    *candidate = (struct candidate){.hash = halves[0], .stride = halves[1], .place = place};
    return true;
}

/* Guava's words are big-endian, which turns the bytes within each about. */
static uint64_t next_bit(const mmb_foreign_info *facts, struct candidate *candidate)
{
    if (facts->format == MMB_DCSO) {
        candidate->hash = candidate->hash * DCSO_MULTIPLIER % DCSO_MODULUS;
        return candidate->hash % facts->bits;
    }
    const uint64_t bit = (candidate->hash & INT64_MAX) % facts->bits;
    candidate->hash += candidate->stride;
    return bit ^ 56;
}

static void test_candidates(const mmb_foreign *filter, struct candidate *candidates, size_t count,
                            mmb_answer *answers)
{
    for (uint32_t round = 0; round < filter->facts.hash_count && count > 0; round++) {
        for (size_t i = 0; i < count; i++) {
            candidates[i].bit = next_bit(&filter->facts, &candidates[i]);
            mmb_fetch_far(filter->words + candidates[i].bit / 8);
        }
        size_t left = 0;
        for (size_t i = 0; i < count; i++) {
            const struct candidate candidate = candidates[i];
            const mmb_answer is_set = (mmb_answer)mmb_cell(filter->words, candidate.bit, 1);
            answers[candidate.place] = is_set;
            candidates[left] = candidate;
            left += is_set;
        }
        count = left;
    }
}

static mmb_status ask_block(void *context, mmb_batch block, mmb_answer *answers, size_t *valid,
                            mmb_error *err)
{
    (void)err;
    const mmb_foreign *filter = context;
    const mmb_foreign_info *facts = &filter->facts;
    struct candidate candidates[MMB_QUERY_BLOCK];
    size_t count = 0;
    while (count < block.count && start(facts, facts->keys, block, count, &candidates[count]))
        count++;
    *valid = count;
    test_candidates(filter, candidates, count, answers);
    if (!filter->funnel_unknown)
        return MMB_OK;

    /* "No" must be certain, so an integer that is absent as a string is asked as a long too. */
    count = 0;
    for (size_t place = 0; place < *valid; place++)
        if (answers[place] == MMB_NO)
            count += start(facts, MMB_KEYS_INT, block, place, &candidates[count]);
    test_candidates(filter, candidates, count, answers);
    return MMB_OK;
}

static mmb_status ask(const mmb_foreign *filter, mmb_batch batch, mmb_answer *answers,
                      mmb_error *err)
{
    const mmb_status status = mmb_ask_blocks(filter->facts.keys, ask_block, (void *)filter,
                                             MMB_QUERY_BLOCK, batch, answers, err);
    return mmb_foreign_conclude(filter, status, err);
}

mmb_status mmb_foreign_has_many(const mmb_foreign *filter, const mmb_key *keys, size_t count,
                                mmb_answer *answers, mmb_error *err)
{
    return ask(filter, mmb_key_batch(keys, count), answers, err);
}

mmb_status mmb_foreign_has_ints(const mmb_foreign *filter, const int64_t *values, size_t count,
                                mmb_answer *answers, mmb_error *err)
{
    return ask(filter, mmb_value_batch(values, count), answers, err);
}
