/* The tables of bitmaps and tallies, and what follows from a header alone. */
#include "kinds/dense/dense.h"

#include "kinds/cells/merge.h"
#include "kinds/dense/positions.h"

#include <inttypes.h>

enum {
    SPAN_SIZE = 16
};

/* Why there cannot be such a span, or NULL if there can. */
static const char *span_fault(mmb_key_rule rule, int64_t base, uint64_t span)
{
    int64_t last;
    if (span == 0 || span > MMB_MAX_SPAN)
        return "a span holds from 1 to 2^40 values";
    if (__builtin_add_overflow(base, (int64_t)(span - 1), &last))
        return "the span ends past the largest 64-bit integer";
    if (!mmb_value_fits_rule(rule, base) || !mmb_value_fits_rule(rule, last))
        return "a span of addresses lies within 0.0.0.0 and 255.255.255.255";
    if (rule == MMB_KEYS_UINT && base < 0)
        return "a span of uint keys lies within 0 and 9223372036854775807";
    return NULL;
}

static void spell_span(const mmb_header *header, uint64_t span, mmb_field *field)
{
    const mmb_key_rule rule = header->hasher.rule;
    const int64_t base = mmb_value_at(header, 0);
    if (!mmb_rule_has_values(rule) || span_fault(rule, base, span))
        MMB_PRINT(field->value, "%" PRIu64 " from %" PRId64, span, base);
    else
        MMB_PRINT(field->value, "%s:%s", mmb_spell_value(rule, base).text,
                  mmb_spell_value(rule, mmb_value_at(header, span - 1)).text);
}

static const mmb_field_spec fields[] = {{MMB_SPAN_OFFSET, SPAN_SIZE, "span", spell_span, false},
                                        {AT_KIND_FIELDS, 1, "hash count", mmb_spell_number, false},
                                        {0}};

static mmb_flaw read_fields(mmb_header *header)
{
    header->positions = mmb_load64(header->bytes + MMB_SPAN_OFFSET);
    if (!mmb_rule_has_values(header->hasher.rule))
        return mmb_invalid_at(AT_KEY_RULE, "the key rule has no values");
    for (size_t at = AT_HASH_ID; at < AT_RESERVED; at++)
        if (header->bytes[at] != 0 && at - MMB_SPAN_OFFSET >= SPAN_SIZE)
            return mmb_invalid_at(at, "it has fields of a filter");
    return mmb_invalid_at(MMB_SPAN_OFFSET, span_fault(header->hasher.rule, mmb_value_at(header, 0),
                                                      header->positions));
}

static mmb_status resolve_params(mmb_params *params, mmb_error *err)
{
    const char *noun = mmb_kind_traits(params->kind)->noun;
    if (!mmb_rule_has_values(params->keys))
        return MMB_FAIL(err, MMB_ERR_ARGUMENT, "a %s holds int, uint or ip keys, not %s", noun,
                        mmb_key_rule_name(params->keys));
    if (params->capacity != 0 || params->fpr != 0 || params->seed != 0)
        return MMB_FAIL(err, MMB_ERR_ARGUMENT,
                        "a %s is exact, and has no capacity, error rate or seed", noun);
    if (params->span == 0)
        params->span = (uint64_t)1 << 32;
    const char *fault = span_fault(params->keys, params->base, params->span);
    return fault ? MMB_FAIL(err, MMB_ERR_ARGUMENT, "%s", fault) : MMB_OK;
}

static mmb_status write_fields(const mmb_params *params, mmb_header *header, mmb_error *err)
{
    (void)err;
    mmb_store64(header->bytes + MMB_SPAN_OFFSET, params->span);
    mmb_store64(header->bytes + MMB_BASE_OFFSET, (uint64_t)params->base);
    return MMB_OK;
}

static void get_params(const mmb_header *header, mmb_params *params)
{
    params->base = mmb_value_at(header, 0);
    params->span = header->positions;
}

static uint64_t count_members(const mmb_header *header, uint64_t cells_set)
{
    (void)header;
    return cells_set;
}

static bool place(const mmb_header *header, mmb_batch key, mmb_explanation *explanation)
{
    uint64_t position;
    if (mmb_positions_to_ask(header, key, &position) == 0)
        return false;
    explanation->has_value =
        mmb_parse_value(header->hasher.rule, *key.keys, &explanation->value, NULL) == MMB_OK;
    if (position < header->positions)
        explanation->cells[explanation->cell_count++].position = position;
    return true;
}

#define DENSE_TRAITS                                                                               \
    (MMB_TRAIT_NATIVE | MMB_TRAIT_EXACT | MMB_TRAIT_LISTS | MMB_TRAIT_ADDS | MMB_TRAIT_REMOVES |   \
     MMB_TRAIT_UNITES | MMB_TRAIT_HAS_CELLS | MMB_TRAIT_HAS_SPAN)

#define DENSE_OPERATIONS                                                                           \
    .schema.ends_early = true, .schema.fields = fields, .schema.read_fields = read_fields,         \
    .schema.span = mmb_span_of, .ask = mmb_dense_ask, .open = mmb_dense_open,                      \
    .count_members = count_members, .get_params = get_params, .resolve_params = resolve_params,    \
    .write_fields = write_fields, .build = &mmb_dense_build, .list = &mmb_dense_list,              \
    .place = place, .change = mmb_dense_change, .merge = mmb_merge_cells

const mmb_kind_table mmb_bitmap_kind = {
    .schema.traits = {MMB_BITMAP,
                      DENSE_TRAITS | MMB_TRAIT_TAKES_RANGES | MMB_TRAIT_INTERSECTS |
                          MMB_TRAIT_SUBTRACTS,
                      "bitmap", "bitmap", "exact, with a bit for each value",
                      .default_keys = MMB_KEYS_INT},
    .schema.cell_bits = 1,
    .change_range = mmb_bitmap_change_range,
    .count_runs = mmb_bitmap_count_runs,
    DENSE_OPERATIONS,
};

const mmb_kind_table mmb_tally_kind = {
    .schema.traits = {MMB_TALLY, DENSE_TRAITS | MMB_TRAIT_COUNTS, "tally", "tally",
                      "exact counts: once, twice or more", .default_keys = MMB_KEYS_INT},
    .schema.cell_bits = MMB_TALLY_BITS,
    .explained_traits = MMB_TRAIT_INTERSECTS | MMB_TRAIT_SUBTRACTS,
    .refusal_reason = "it merges only by union, which sums the counts",
    DENSE_OPERATIONS,
};
