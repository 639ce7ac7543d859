/* The filters' tables, and what follows from a header alone. */
#include "kinds/bloom/bloom.h"

#include "kinds/bloom/sizing.h"
#include "simd/cells.h"

#include <inttypes.h>

void mmb_spell_rate(const mmb_header *header, uint64_t word, mmb_field *field)
{
    (void)word;
    MMB_PRINT(field->value, "%.15g", mmb_target_fpr(header));
}

void mmb_spell_probe_seed(const mmb_header *header, uint64_t word, mmb_field *field)
{
    field->size = sizeof word;
    MMB_PRINT(field->name, "probe seed %" PRIu64, (field->offset - AT_PROBE_SEEDS) / sizeof word);
    mmb_spell_hex(header, word, field);
}

static void spell_seed_in_use(const mmb_header *header, uint64_t word, mmb_field *field)
{
    if ((field->offset - AT_PROBE_SEEDS) / sizeof word < mmb_probes(header))
        mmb_spell_probe_seed(header, word, field);
}

static const mmb_field_spec fields[] = {
    {AT_KEY_SEED, 8, "key seed", mmb_spell_hex, false},
    {AT_FPR, 8, "target fpr", mmb_spell_rate, false},
    {AT_CAPACITY, 8, "capacity", mmb_spell_number, false},
    {AT_POSITIONS, 8, "positions", mmb_spell_number, false},
    {AT_HASH_COUNT, 1, "hash count", mmb_spell_number, true},
    {AT_SET_LIMIT, 8, "set limit", mmb_spell_number, false},
    {AT_PROBE_SEEDS, AT_RESERVED - AT_PROBE_SEEDS, "unused seeds", spell_seed_in_use, false},
    {0},
};

static mmb_flaw read_fields(mmb_header *header)
{
    uint8_t *bytes = header->bytes;
    const unsigned probes = mmb_probes(header);
    header->positions = mmb_load64(bytes + AT_POSITIONS);
    header->set_limit = mmb_load64(bytes + AT_SET_LIMIT);
    header->hasher.seed = mmb_load64(bytes + AT_KEY_SEED);

    if (header->positions % MMB_BUCKET_POSITIONS != 0 || mmb_buckets(header) < MMB_MIN_BUCKETS ||
        mmb_buckets(header) > MMB_MAX_BUCKETS)
        return mmb_invalid_at(AT_POSITIONS, "the size is impossible");
    if (bytes[AT_HASH_ID] == HASH_NONE)
        return mmb_invalid_at(AT_HASH_ID, "a filter needs a hash function");
    if (bytes[AT_HASH_COUNT] % MMB_LANES != 0 || probes == 0 || probes > MMB_MAX_PROBES)
        return mmb_invalid_at(AT_HASH_COUNT, "the hash count is impossible");
    if (mmb_capacity(header) == 0)
        return mmb_invalid_at(AT_CAPACITY, "the capacity is impossible");
    if (!(mmb_target_fpr(header) > 0 && mmb_target_fpr(header) < 1))
        return mmb_invalid_at(AT_FPR, "the error rate is impossible");
    if (header->set_limit > header->positions)
        return mmb_invalid_at(AT_SET_LIMIT, "the limit is impossible");
    if (mmb_load64(bytes + AT_UNUSED) != 0)
        return mmb_invalid_at(AT_UNUSED, "a filter has no base");

    /* Seeds that no probe uses must not keep filters from merging. */
    const size_t unused_seeds = AT_PROBE_SEEDS + probes * sizeof(uint64_t);
    memset(bytes + unused_seeds, 0, AT_RESERVED - unused_seeds);
    return (mmb_flaw){0};
}

static void get_params(const mmb_header *header, mmb_params *params)
{
    params->capacity = mmb_capacity(header);
    params->fpr = mmb_target_fpr(header);
}

static void describe(const mmb_header *header, mmb_info *info)
{
    info->hash_count = header->bytes[AT_HASH_COUNT];
    info->bits_set_limit = mmb_fill_limit(header);
    info->count_limit = mmb_estimate_keys(header, info->bits_set_limit);
    info->count_by_fill = mmb_estimate_keys(header, info->bits_set);
    info->current_fpr = mmb_estimate_fpr(header, info->bits_set);
    info->seeds[info->seed_count++] = header->hasher.seed;
    for (unsigned round = 0; round < mmb_probes(header); round++)
        info->seeds[info->seed_count++] = mmb_probe_seed(header, round);
}

_Static_assert(MMB_MAX_KEY_CELLS == MMB_MAX_PROBES * MMB_LANES, "room for every cell of a key");

void mmb_place_hash(const mmb_header *header, mmb_filter_size size, uint64_t first_bucket,
                    mmb_explanation *explanation)
{
    explanation->cell_count = 0;
    for (unsigned round = 0; round < size.probes; round++) {
        const uint64_t word = mmb_probe_word(explanation->hash, mmb_probe_seed(header, round));
        const uint64_t bucket = first_bucket + mmb_probe_bucket(word, size.buckets);
        const mmb_probe probe = {.pattern = mmb_probe_pattern(word)};
        for (unsigned lane = 0; lane < MMB_LANES; lane++)
            explanation->cells[explanation->cell_count++].position =
                bucket * MMB_BUCKET_POSITIONS + mmb_probe_cell(probe, lane);
    }
}

static bool place(const mmb_header *header, mmb_batch key, mmb_explanation *explanation)
{
    if (mmb_hash_batch(&header->hasher, key, &explanation->hash) == 0)
        return false;
    mmb_place_hash(header, mmb_size_of_filter(header), 0, explanation);
    return true;
}

#define FILTER_TRAITS                                                                              \
    (MMB_TRAIT_NATIVE | MMB_TRAIT_ADDS | MMB_TRAIT_UNITES | MMB_TRAIT_HAS_CELLS |                  \
     MMB_TRAIT_HAS_CAPACITY)

#define FILTER_OPERATIONS                                                                          \
    .schema.fields = fields, .schema.read_fields = read_fields, .ask = mmb_filter_ask,             \
    .open = mmb_filter_open, .count_members = mmb_estimate_members, .get_params = get_params,      \
    .describe = describe, .resolve_params = mmb_resolve_filter, .write_fields = mmb_size_filter,   \
    .build = &mmb_filter_build, .place = place, .change = mmb_filter_change,                       \
    .add_hash = mmb_filter_add_hash, .merge = mmb_filter_merge,                                    \
    .advise_merge = mmb_filter_advise_merge

const mmb_kind_table mmb_bloom_kind = {
    .schema.traits = {MMB_BLOOM, FILTER_TRAITS | MMB_TRAIT_INTERSECTS, "bloom", "Bloom filter",
                      "a Bloom filter: it answers maybe or no", .default_keys = MMB_KEYS_TEXT},
    .schema.cell_bits = 1,
    .schema.optional_flag = "intersected",
    .explained_traits = MMB_TRAIT_SUBTRACTS,
    .refusal_reason =
        "it merges only by union or intersection; clearing one key's bits would lose other keys",
    FILTER_OPERATIONS,
};

const mmb_kind_table mmb_counting_kind = {
    .schema.traits = {MMB_COUNTING, FILTER_TRAITS | MMB_TRAIT_REMOVES | MMB_TRAIT_COUNTS,
                      "counting", "counting filter", "a Bloom filter that allows remove",
                      .default_keys = MMB_KEYS_TEXT},
    .schema.cell_bits = MMB_COUNTER_BITS,
    .explained_traits = MMB_TRAIT_INTERSECTS | MMB_TRAIT_SUBTRACTS,
    .refusal_reason = "it merges only by union, which sums the counts",
    FILTER_OPERATIONS,
};
