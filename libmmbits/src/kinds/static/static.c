/* The table of static filters, and what follows from a header alone. */
#include "kinds/static/static.h"

#include "kinds/bloom/bloom.h"
#include "kinds/bloom/sizing.h"
#include "kinds/cells/merge.h"

static void spell_width(const mmb_header *header, uint64_t word, mmb_field *field)
{
    (void)header;
    MMB_PRINT(field->value, "fingerprints of %u bits", (unsigned)word);
}

static const mmb_field_spec fields[] = {
    {AT_KEY_SEED, 8, "key seed", mmb_spell_hex, false},
    {AT_FPR, 8, "target fpr", mmb_spell_rate, false},
    {AT_WIDTH, 1, "width", spell_width, false},
    {AT_HASHES, 8, "hashes", mmb_spell_number, false},
    {AT_HEX_DIGITS, 8, "hex digits", mmb_spell_number, true},
    {AT_SHARDS, 8, "shards", mmb_spell_number, true},
    {AT_BLOCKS, 8, "blocks", mmb_spell_number, false},
    {AT_DIGEST, 8, "digest", mmb_spell_hex, false},
    {0},
};

static mmb_status resolve_params(mmb_params *params, mmb_error *err)
{
    if (params->capacity != 0)
        return MMB_FAIL(err, MMB_ERR_ARGUMENT,
                        "a static filter sizes itself to its keys, and has no capacity");
    if (params->fpr > 0 && params->fpr < mmb_rate_of_width(MMB_MAX_FINGERPRINT_BITS))
        return MMB_FAIL(err, MMB_ERR_ARGUMENT,
                        "a static filter's error rate must be at least 2^-32, about 2.33e-10, not "
                        "%g; a Bloom filter's can be lower, and an exact set has none",
                        params->fpr);
    return mmb_resolve_filter(params, err);
}

/* Those of an empty filter, but for its digest. */
static mmb_status write_fields(const mmb_params *params, mmb_header *header, mmb_error *err)
{
    (void)err;
    unsigned width = MMB_MIN_FINGERPRINT_BITS;
    while (mmb_rate_of_width(width) > params->fpr)
        width++;
    mmb_store_filter_params(params, 0, header);
    header->bytes[AT_WIDTH] = (uint8_t)width;
    return MMB_OK;
}

static void get_params(const mmb_header *header, mmb_params *params)
{
    params->fpr = mmb_target_fpr(header);
}

static uint64_t count_members(const mmb_header *header, uint64_t cells_set)
{
    (void)cells_set;
    return mmb_static_totals_of(header).hashes;
}

/* A non-member passes if it has a member's hash, or failing that by the luck of its fingerprint. */
static void describe(const mmb_header *header, mmb_info *info)
{
    const double collision = (double)info->count * 0x1p-64;
    info->bits = info->bits_set = 0;
    info->count_by_fill = info->count;
    if (info->count > 0)
        info->current_fpr = collision + (1 - collision) * mmb_rate_of_width(mmb_width(header));
    info->seeds[info->seed_count++] = header->hasher.seed;
}

static mmb_status snapshot(mmb_merging *merging, mmb_output *output, mmb_error *err)
{
    MMB_TRY(mmb_require_sealed(merging->inputs[0].file, err));
    return mmb_merge_cells(merging, output, &(uint64_t){0}, err);
}

const mmb_kind_table mmb_static_kind = {
    .schema.traits = {MMB_STATIC, MMB_TRAIT_NATIVE, "static", "static filter",
                      "a filter that never changes: it answers maybe or no",
                      .default_keys = MMB_KEYS_TEXT},
    .schema.cell_bits = 1,
    .schema.fields = fields,
    .schema.read_fields = mmb_read_static_fields,
    .explained_traits = MMB_TRAIT_ADDS | MMB_TRAIT_REMOVES | MMB_TRAIT_UNITES |
                        MMB_TRAIT_INTERSECTS | MMB_TRAIT_SUBTRACTS,
    .refusal_reason = "build it again from all of the keys that it should have, or put new keys in "
                      "another set and ask both",
    .ask = mmb_static_ask,
    .count_members = count_members,
    .open = mmb_static_open,
    .get_params = get_params,
    .describe = describe,
    .verify = mmb_static_verify,
    .resolve_params = resolve_params,
    .write_fields = write_fields,
    .build = &mmb_static_build,
    .snapshot = snapshot,
};
