/* Asking DCSO and Guava filters. Both are classic filters, in which each of a key's bits is a cache
 * miss of its own, so a block's keys take each step together and drop out at their first zero. */
#include "core/digest.h"
#include "kinds/bind.h"
#include "kinds/foreign/filter.h"
#include "simd/cells.h"

#include <murmurhash.h>
#include <stdlib.h>

#define FNV_OFFSET 0xCBF29CE484222325U
#define FNV_PRIME 0x100000001B3U
#define DCSO_MODULUS (UINT64_MAX - 58)
#define DCSO_MULTIPLIER (UINT64_MAX - 1468)

struct filter {
    const uint8_t *words; /* 64 bits each: little-endian for DCSO, big-endian for Guava. */
    uint64_t bits;
    uint64_t hash_count;
    mmb_key_rule rule;
    bool is_dcso;
    bool funnel_unknown; /* It may hold strings or longs. */
};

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

static struct candidate candidate_for(const struct filter *filter, mmb_key bytes, size_t place)
{
    uint64_t halves[2] = {0};
    if (filter->is_dcso)
        halves[0] = dcso_hash(bytes.data, bytes.size);
    else
        lmmh_x64_128(bytes.size ? bytes.data : "", (unsigned)bytes.size, 0, halves);
    return (struct candidate){.hash = halves[0], .stride = halves[1], .place = place};
}

static bool start(const struct filter *filter, mmb_key_rule rule, mmb_batch block, size_t place,
                  struct candidate *candidate)
{
    int64_t value = block.keys ? 0 : block.values[place];
    mmb_key key = block.keys ? block.keys[place] : (mmb_key){0};
    if (key.size > MMB_MAX_KEY_SIZE)
        return false;
    if (mmb_rule_has_values(rule)) {
        if (block.keys && mmb_parse_value(rule, key, &value, NULL) != MMB_OK)
            return false;
        key = (mmb_key){&value, sizeof value};
    }
    *candidate = candidate_for(filter, key, place);
    return true;
}

/* Guava's words are big-endian, which reverses the bytes within each. */
static uint64_t next_bit(const struct filter *filter, struct candidate *candidate)
{
    if (filter->is_dcso) {
        candidate->hash = candidate->hash * DCSO_MULTIPLIER % DCSO_MODULUS;
        return candidate->hash % filter->bits;
    }
    const uint64_t bit = (candidate->hash & INT64_MAX) % filter->bits;
    candidate->hash += candidate->stride;
    return bit ^ 56;
}

static void test_candidates(const struct filter *filter, struct candidate *candidates, size_t count,
                            mmb_answer *answers)
{
    for (uint64_t round = 0; round < filter->hash_count && count > 0; round++) {
        for (size_t i = 0; i < count; i++) {
            candidates[i].bit = next_bit(filter, &candidates[i]);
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
    const struct filter *filter = context;
    struct candidate candidates[MMB_QUERY_BLOCK];
    size_t count = 0;
    while (count < block.count && start(filter, filter->rule, block, count, &candidates[count]))
        count++;
    *valid = count;
    test_candidates(filter, candidates, count, answers);
    if (!filter->funnel_unknown)
        return MMB_OK;

    /* "No" must be certain, so an integer that is absent as a string is asked as a long too. */
    count = 0;
    for (size_t place = 0; place < *valid; place++)
        if (answers[place] == MMB_NO)
            count += start(filter, MMB_KEYS_INT, block, place, &candidates[count]);
    test_candidates(filter, candidates, count, answers);
    return MMB_OK;
}

/* Of a valid digest or UUID, in which only the letters have bit 6 set. */
static mmb_key in_case(mmb_key digest, bool upper, uint8_t *room)
{
    const uint8_t *text = digest.data;
    for (size_t i = 0; i < digest.size; i++) {
        const uint8_t case_bit = text[i] >> 1 & 0x20;
        room[i] = upper ? text[i] & (uint8_t)~case_bit : text[i] | case_bit;
    }
    return (mmb_key){room, digest.size};
}

/* The filter holds a digest as its maker spelled it. So a key is asked in lower case and then in
 * upper, and a UUID that is still absent in both again, without its hyphens. */
static mmb_status ask_digests(void *context, mmb_batch block, mmb_answer *answers, size_t *valid,
                              mmb_error *err)
{
    const struct filter *filter = context;
    size_t longest = 1;
    size_t taken = 0;
    for (; taken < block.count && mmb_check_key(MMB_KEYS_HEX, block.keys[taken], NULL) == MMB_OK;
         taken++) {
        longest = mmb_max(longest, block.keys[taken].size);
        answers[taken] = MMB_NO;
    }
    *valid = taken;
    uint8_t *room = malloc(longest);
    if (!room)
        return MMB_FAIL_MEMORY(err);

    for (unsigned spelling = 0; spelling < 4; spelling++) {
        const bool upper = spelling % 2;
        const bool drops_hyphens = spelling >= 2;
        struct candidate candidates[MMB_QUERY_BLOCK];
        size_t count = 0;
        for (size_t place = 0; place < taken; place++) {
            uint8_t digits[MMB_UUID_DIGITS];
            const mmb_key given = mmb_trim(block.keys[place]);
            const mmb_key key = drops_hyphens ? mmb_without_hyphens(given, digits) : given;
            if (answers[place] == MMB_NO && (!drops_hyphens || key.size < given.size))
                candidates[count++] = candidate_for(filter, in_case(key, upper, room), place);
        }
        test_candidates(filter, candidates, count, answers);
    }
    free(room);
    return MMB_OK;
}

mmb_status mmb_foreign_ask(mmb_set *set, mmb_batch batch, mmb_answer *answers, mmb_error *err)
{
    const mmb_key_rule rule = set->file.header.hasher.rule;
    return mmb_ask_blocks(rule, rule == MMB_KEYS_HEX ? ask_digests : ask_block, set->direct.state,
                          MMB_QUERY_BLOCK, batch, answers, err);
}

static mmb_status has_bytes(mmb_set *set, mmb_key key, bool *found, mmb_error *err)
{
    if (key.size > MMB_MAX_KEY_SIZE)
        return mmb_ask_key(set, key, found, err);
    const struct filter *filter = (const struct filter *)set->direct.state;
    struct candidate candidate = candidate_for(filter, key, 0);
    bool is_set = true;
    for (uint64_t round = 0; round < filter->hash_count && is_set; round++)
        is_set = mmb_cell(filter->words, next_bit(filter, &candidate), 1);
    return mmb_conclude_one(set, MMB_OK, is_set, found, err);
}

static mmb_status has_long(mmb_set *set, int64_t value, bool *found, mmb_error *err)
{
    return has_bytes(set, (mmb_key){&value, sizeof value}, found, err);
}

/* A key that has to be asked in several spellings goes by way of a batch. */
mmb_status mmb_foreign_bind(mmb_set *set, mmb_error *err)
{
    (void)err;
    const mmb_header *header = &set->file.header;
    struct filter *filter = (struct filter *)set->direct.state;
    _Static_assert(sizeof *filter <= sizeof set->direct.state, "it fits the handle");
    *filter =
        (struct filter){set->file.payload,
                        header->positions,
                        mmb_foreign_field(header, FOREIGN_HASH_COUNT),
                        header->hasher.rule,
                        mmb_format_of_filter(header) == MMB_DCSO,
                        mmb_has_trait(set->kind, MMB_TRAIT_NEEDS_KEY_RULE) && !set->options.keys};
    if (mmb_rule_has_values(filter->rule))
        mmb_bind_values(set, has_long, mmb_parse_unusual_key);
    else if (filter->rule != MMB_KEYS_HEX && !filter->funnel_unknown)
        set->direct.has_key = has_bytes;
    return MMB_OK;
}
