/* The tables of growing and window filters, and what follows from a header alone. */
#include "kinds/staged/staged.h"

#include "kinds/bloom/bloom.h"
#include "kinds/staged/plan.h"

#include <inttypes.h>

_Static_assert(MMB_MAX_STAGES == MMB_RECORDS, "a stage for each record");

static void spell_window(const mmb_header *header, uint64_t word, mmb_field *field)
{
    (void)header;
    MMB_PRINT(field->value, "%" PRIu64 " ms", word);
}

static void spell_made(const mmb_header *header, uint64_t word, mmb_field *field)
{
    (void)header;
    MMB_PRINT(field->value, "%" PRIu64 " ns after 1970", word);
}

static const mmb_field_spec fields[] = {
    {AT_KEY_SEED, 8, "key seed", mmb_spell_hex, false},
    {AT_FPR, 8, "target fpr", mmb_spell_rate, false},
    {AT_CAPACITY, 8, "first capacity", mmb_spell_number, false},
    {AT_WINDOW, 8, "window", spell_window, false},
    {AT_PROBE_SEEDS, AT_RESERVED - AT_PROBE_SEEDS, "probe seeds", mmb_spell_probe_seed, false},
    {MMB_AT_MADE, 8, "made", spell_made, false},
    {0},
};

static bool suits_kind(mmb_kind kind, uint64_t window)
{
    return kind == MMB_WINDOW
               ? window >= MMB_MIN_WINDOW_MILLISECONDS && window <= MMB_MAX_WINDOW_MILLISECONDS
               : window == 0;
}

static mmb_flaw read_fields(mmb_header *header)
{
    const uint8_t *bytes = header->bytes;
    header->positions = MMB_MAX_BUCKETS * MMB_BUCKET_POSITIONS;
    header->hasher.seed = mmb_load64(bytes + AT_KEY_SEED);

    if (bytes[AT_HASH_ID] == HASH_NONE)
        return mmb_invalid_at(AT_HASH_ID, "a filter needs a hash function");
    if (!mmb_all_zero(bytes + AT_KIND_FIELDS, AT_CAPACITY - AT_KIND_FIELDS))
        return mmb_invalid_at(AT_KIND_FIELDS, "only the stages of this filter have a size");
    if (mmb_capacity(header) == 0)
        return mmb_invalid_at(AT_CAPACITY, "the capacity is impossible");
    if (!(mmb_target_fpr(header) > 0 && mmb_target_fpr(header) < MMB_FPR_BOUND))
        return mmb_invalid_at(AT_FPR, "the error rate is impossible");
    if (!suits_kind(header->schema->traits.kind, mmb_load64(bytes + AT_WINDOW)))
        return mmb_invalid_at(AT_WINDOW, "the window is impossible");
    return (mmb_flaw){0};
}

static mmb_status resolve_params(mmb_params *params, mmb_error *err)
{
    MMB_TRY(mmb_resolve_filter(params, err));
    if (!suits_kind(params->kind, params->window_milliseconds))
        return MMB_FAIL(err, MMB_ERR_ARGUMENT,
                        "a window filter needs a window from a second to 139 years, not %" PRIu64
                        " ms",
                        params->window_milliseconds);
    if (params->capacity == 0)
        params->capacity = mmb_min(MMB_FIRST_CAPACITY, mmb_hashable_keys(params->fpr));

    const mmb_filter_shape shape = mmb_shape_for(mmb_stage_fpr(params->fpr, 0));
    if ((double)params->capacity / shape.keys_per_bucket > (double)MMB_MAX_BUCKETS)
        return MMB_FAIL(err, MMB_ERR_ARGUMENT,
                        "a first stage of %" PRIu64 " keys at an error rate of %g needs more than "
                        "the limit of 2^43 bits; spread the keys over several filters",
                        params->capacity, params->fpr);
    return MMB_OK;
}

static mmb_status write_fields(const mmb_params *params, mmb_header *header, mmb_error *err)
{
    (void)err;
    mmb_store_filter_params(params, MMB_MAX_PROBES, header);
    mmb_store64(header->bytes + AT_WINDOW, params->window_milliseconds);
    return MMB_OK;
}

static void get_params(const mmb_header *header, mmb_params *params)
{
    params->capacity = mmb_capacity(header);
    params->fpr = mmb_target_fpr(header);
    params->window_milliseconds = (uint64_t)mmb_window_length(header);
}

#define STAGED_TRAITS (MMB_TRAIT_NATIVE | MMB_TRAIT_ADDS | MMB_TRAIT_GROWS)

#define STAGED_OPERATIONS                                                                          \
    .schema.cell_bits = 1, .schema.ends_early = true, .schema.fields = fields,                     \
    .schema.read_fields = read_fields, .schema.check_record = mmb_check_stage,                     \
    .schema.spell_record = mmb_spell_stage,                                                        \
    .explained_traits = MMB_TRAIT_UNITES | MMB_TRAIT_INTERSECTS | MMB_TRAIT_SUBTRACTS,             \
    .refusal_reason = "its stages have their own sizes and have spent its error rate, so only a "  \
                      "snapshot of one such filter can be made",                                   \
    .ask = mmb_staged_ask, .open = mmb_staged_open, .close = mmb_staged_close,                     \
    .get_params = get_params, .resolve_params = resolve_params, .write_fields = write_fields,      \
    .build = &mmb_staged_build, .stages = &mmb_staged_operations, .change = mmb_staged_change,     \
    .snapshot = mmb_staged_snapshot

const mmb_kind_table mmb_growing_kind = {
    .schema.traits = {MMB_GROWING, STAGED_TRAITS, "growing", "growing filter",
                      "a Bloom filter that grows as it fills", .default_keys = MMB_KEYS_TEXT},
    STAGED_OPERATIONS,
};

const mmb_kind_table mmb_window_kind = {
    .schema.traits = {MMB_WINDOW, STAGED_TRAITS | MMB_TRAIT_FORGETS, "window", "window filter",
                      "a growing filter that forgets old keys", .default_keys = MMB_KEYS_TEXT},
    STAGED_OPERATIONS,
};
