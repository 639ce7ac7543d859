#include "kinds/exact/layout.h"

#include "kinds/exact/filter.h"
#include "kinds/exact/index.h"
#include "kinds/exact/spelling.h"
#include "kinds/runs/window.h"

_Static_assert(AT_TOTALS + sizeof(mmb_totals) == 112, "the totals are stored as they lie");

void mmb_total_segment(mmb_running_totals *running, const mmb_segment *segment)
{
    mmb_totals *totals = &running->totals;
    const uint64_t expected = running->next_number;
    totals->numbers += mmb_segment_members(segment);
    if (segment->bits) {
        const bool extends = expected > 0 && segment->base == expected && segment->bits[0] & 1;
        totals->number_ranges += mmb_window_runs(segment->bits) - extends;
        running->next_number =
            segment->bits[MMB_WINDOW_BYTES - 1] & 0x80 ? segment->base + MMB_WINDOW_BITS : 0;
        return;
    }

    uint32_t touching = expected > 0 && mmb_first_at(segment, 0) == expected;
    for (size_t i = 1; segment->offsets && i < segment->count; i++)
        touching += segment->offsets[i] - 1 == segment->offsets[i - 1];
    totals->number_ranges += segment->count - touching;
    running->next_number = mmb_last_at(segment, segment->count - 1) + 1;
}

void mmb_total_string(mmb_totals *totals, mmb_key_rule rule, mmb_key string)
{
    /* A range that has no end stops at 2^128, which is 0 here. */
    if (rule == MMB_KEYS_IP) {
        const mmb_u128 ordinal = mmb_ordinal_of_boundary(string);
        totals->ipv6_addresses += totals->strings % 2 ? ordinal : -ordinal;
    }
    totals->strings++;
    totals->longest = mmb_max(totals->longest, string.size);
}

mmb_wide_count mmb_count_of_totals(const mmb_totals *totals, mmb_key_rule rule)
{
    return mmb_rule_has_values(rule) ? mmb_wide_sum(totals->numbers, totals->ipv6_addresses)
                                     : mmb_wide_sum(totals->strings, 0);
}

uint64_t mmb_part_size(const mmb_totals *totals, mmb_key_rule rule, mmb_exact_part part)
{
    const uint64_t blocks =
        part < MMB_STRING_INDEX ? totals->number_blocks : mmb_string_blocks(totals->strings);
    if (blocks == 0)
        return 0;
    switch (part) {
    case MMB_DESCRIPTORS:
        return blocks * sizeof(uint64_t);
    case MMB_NUMBER_BLOCKS:
        return totals->number_bytes + MMB_NUMBER_SLACK;
    case MMB_STRING_OFFSETS:
        return (blocks + 1) * sizeof(uint64_t);
    case MMB_STRING_BLOCKS:
        return totals->string_bytes;
    case MMB_FILTER:
        return rule == MMB_KEYS_IP ? 0 : mmb_filter_buckets(totals->strings) * MMB_BUCKET_SIZE;
    default:
        return mmb_level_start(blocks, 0) + mmb_level_size(blocks, 0);
    }
}

void mmb_place_parts(const mmb_totals *totals, mmb_key_rule rule,
                     uint64_t starts[MMB_EXACT_PARTS + 1])
{
    starts[0] = 0;
    for (unsigned part = 0; part < MMB_EXACT_PARTS; part++)
        starts[part + 1] =
            starts[part] + mmb_round_up(mmb_part_size(totals, rule, part), MMB_PART_ALIGNMENT);
}

#define AT(field) (AT_TOTALS + offsetof(mmb_totals, field))

static mmb_flaw check_numbers(const mmb_totals *totals, mmb_key_rule rule)
{
    const bool any = totals->number_blocks > 0;
    if (totals->number_blocks > MMB_MAX_IMMUTABLE_SIZE || (any && !mmb_rule_has_values(rule)))
        return mmb_invalid_at(AT(number_blocks), "the blocks of numbers are impossible");
    if (totals->number_bytes > (any ? MMB_MAX_IMMUTABLE_SIZE : 0))
        return mmb_invalid_at(AT(number_bytes), "the size of the numbers is impossible");
    if (totals->numbers > (any ? (mmb_u128)1 << 64 : 0) || (!any && totals->number_ranges > 0))
        return mmb_invalid_at(AT(numbers), "the count of numbers is impossible");
    return (mmb_flaw){0};
}

static mmb_flaw check_strings(const mmb_totals *totals, mmb_key_rule rule)
{
    const bool any = totals->strings > 0;
    if (totals->strings >
        (rule == MMB_KEYS_INT || rule == MMB_KEYS_UINT ? 0 : MMB_MAX_IMMUTABLE_SIZE))
        return mmb_invalid_at(AT(strings), "the count of strings is impossible");
    if (totals->string_bytes > (any ? MMB_MAX_IMMUTABLE_SIZE : 0))
        return mmb_invalid_at(AT(string_bytes), "the size of the strings is impossible");
    if (totals->longest > mmb_min(totals->string_bytes, MMB_MAX_KEY_SIZE))
        return mmb_invalid_at(AT(longest), "the longest string is impossible");
    if (totals->ipv6_addresses > 0 && !(any && rule == MMB_KEYS_IP))
        return mmb_invalid_at(AT(ipv6_addresses), "the count of addresses is impossible");
    return (mmb_flaw){0};
}

mmb_flaw mmb_read_exact_fields(mmb_header *header)
{
    if (header->bytes[AT_HASH_ID] == HASH_NONE)
        return mmb_invalid_at(AT_HASH_ID, "an exact set needs a hash function");

    const mmb_totals totals = mmb_totals_of(header);
    mmb_flaw flaw = mmb_check_unused_fields(header, AT_DIGEST, AT_TOTALS + sizeof totals);
    if (!flaw.text)
        flaw = check_numbers(&totals, header->hasher.rule);
    if (!flaw.text)
        flaw = check_strings(&totals, header->hasher.rule);
    if (flaw.text)
        return flaw;

    uint64_t starts[MMB_EXACT_PARTS + 1];
    mmb_place_parts(&totals, header->hasher.rule, starts);
    if (starts[MMB_EXACT_PARTS] > MMB_MAX_IMMUTABLE_SIZE)
        return mmb_invalid_at(AT_TOTALS, "the size is impossible");
    header->positions = 8 * mmb_max(starts[MMB_EXACT_PARTS], MMB_PART_ALIGNMENT);
    return flaw;
}

mmb_status mmb_exact_of(mmb_file *file, mmb_exact *exact, mmb_error *err)
{
    const mmb_totals totals = mmb_totals_of(&file->header);
    exact->file = file;
    mmb_place_parts(&totals, file->header.hasher.rule, exact->starts);
    return mmb_require_sealed(file, err);
}
