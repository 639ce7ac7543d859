/* The table of exact sets, and what describes one. */
#include "kinds/exact/exact.h"

#include "kinds/exact/layout.h"

static void spell_wide(const mmb_header *header, uint64_t word, mmb_field *field)
{
    const mmb_wide_value value = {mmb_load64(header->bytes + field->offset + sizeof word), word};
    MMB_PRINT(field->value, "%s", mmb_wide_sum(mmb_join128(value), 0).digits);
}

#define TOTAL(member, name, spell)                                                                 \
    {                                                                                              \
        AT_TOTALS + offsetof(mmb_totals, member), sizeof((mmb_totals){0}.member), name, spell,     \
            false                                                                                  \
    }

static const mmb_field_spec fields[] = {
    {AT_DIGEST, sizeof(uint64_t), "digest", mmb_spell_hex, false},
    TOTAL(number_blocks, "number blocks", mmb_spell_number),
    TOTAL(number_bytes, "number bytes", mmb_spell_number),
    TOTAL(number_ranges, "number ranges", mmb_spell_number),
    TOTAL(strings, "strings", mmb_spell_number),
    TOTAL(string_bytes, "string bytes", mmb_spell_number),
    TOTAL(longest, "longest string", mmb_spell_number),
    TOTAL(numbers, "numbers", spell_wide),
    TOTAL(ipv6_addresses, "IPv6 addresses", spell_wide),
    {0}};

static mmb_status resolve_params(mmb_params *params, mmb_error *err)
{
    if (params->capacity != 0 || params->fpr != 0 || params->seed != 0 || params->base != 0 ||
        params->span != 0)
        return MMB_FAIL(
            err, MMB_ERR_ARGUMENT,
            "an exact set takes any keys, and has no capacity, error rate, seed or span");
    return MMB_OK;
}

/* Those of an empty set, but for its digest. */
static mmb_status write_fields(const mmb_params *params, mmb_header *header, mmb_error *err)
{
    (void)params;
    (void)err;
    header->bytes[AT_HASH_ID] = HASH_XXH3_64;
    return MMB_OK;
}

static mmb_wide_count count_wide(const mmb_header *header)
{
    const mmb_totals totals = mmb_totals_of(header);
    return mmb_count_of_totals(&totals, header->hasher.rule);
}

static uint64_t count_members(const mmb_header *header, uint64_t cells_set)
{
    (void)cells_set;
    const mmb_wide_count count = count_wide(header);
    return mmb_narrow_count(&count);
}

static void describe(const mmb_header *header, mmb_info *info)
{
    const mmb_totals totals = mmb_totals_of(header);
    info->bits = info->bits_set = 0;
    if (header->hasher.rule == MMB_KEYS_IP) {
        info->ipv6_ranges = mmb_divide_up(totals.strings, 2);
        info->ipv4_count = (uint64_t)totals.numbers;
    }
    info->ranges = totals.number_ranges + info->ipv6_ranges;
}

static mmb_status total_numbers(mmb_run_cursor *cursor, mmb_running_totals *running, mmb_error *err)
{
    for (;;) {
        mmb_segment segment;
        MMB_TRY(cursor->next(cursor, 0, &segment, err));
        if (!mmb_is_segment(&segment))
            return MMB_OK;
        mmb_total_segment(running, &segment);
    }
}

/* A transient set's header leaves out the ranges of its numbers. */
static mmb_status count_runs(const mmb_file *file, uint64_t enough, uint64_t *runs, mmb_error *err)
{
    (void)enough;
    mmb_info info = {0};
    describe(&file->header, &info);
    *runs = info.ranges;
    if (mmb_totals_of(&file->header).number_ranges > 0)
        return MMB_OK;

    mmb_run_cursor *cursor;
    mmb_running_totals running = {0};
    MMB_TRY(mmb_exact_open_cursor((mmb_file *)file, &cursor, err));
    const mmb_status status = total_numbers(cursor, &running, err);
    mmb_run_cursor_close(cursor);
    *runs += running.totals.number_ranges;
    return status;
}

const mmb_kind_table mmb_exact_kind = {
    .schema.traits = {MMB_EXACT,
                      MMB_TRAIT_NATIVE | MMB_TRAIT_EXACT | MMB_TRAIT_LISTS |
                          MMB_TRAIT_TAKES_RANGES | MMB_TRAIT_UNITES | MMB_TRAIT_INTERSECTS |
                          MMB_TRAIT_SUBTRACTS,
                      "exact", "read-only exact set", "sorted, and as small as its content",
                      .default_keys = MMB_KEYS_TEXT},
    .schema.cell_bits = 1,
    .schema.takes_domains = true,
    .schema.fields = fields,
    .schema.read_fields = mmb_read_exact_fields,
    .explained_traits = MMB_TRAIT_ADDS | MMB_TRAIT_REMOVES,
    .refusal_reason = "build the keys as another set, and merge the two: a union adds them, and a "
                      "difference removes them",
    .ask = mmb_exact_ask,
    .count_members = count_members,
    .open = mmb_exact_open,
    .describe = describe,
    .count_wide = count_wide,
    .verify = mmb_exact_verify,
    .resolve_params = resolve_params,
    .write_fields = write_fields,
    .build = &mmb_exact_build,
    .list = &mmb_exact_list,
    .strings = &mmb_exact_strings,
    .count_runs = count_runs,
    .merge_members = mmb_exact_merge,
    .merge_transient = mmb_exact_merge_transient,
};
