#include "kinds/dense/positions.h"

#include "core/error.h"
#include "simd/kernels.h"

#define NO_POSITION UINT64_MAX

MMB_INLINE size_t convert(const mmb_header *header, mmb_batch batch, uint64_t limit,
                          uint64_t *positions)
{
    const mmb_key_rule rule = header->hasher.rule;
    const uint64_t base = (uint64_t)mmb_value_at(header, 0);
    size_t i = 0;
    if (!batch.keys) {
        for (; i < batch.count && mmb_value_fits_rule(rule, batch.values[i]); i++) {
            positions[i] = (uint64_t)batch.values[i] - base;
            if (positions[i] > limit)
                break;
        }
        return i;
    }

    const size_t parsed =
        mmb_best_kernels()->parse_values(rule, batch.keys, batch.count, true, (int64_t *)positions);
    for (; i < parsed; i++) {
        positions[i] -= base;
        if (positions[i] > limit)
            break;
    }
    return i;
}

size_t mmb_positions_to_ask(const mmb_header *header, mmb_batch batch, uint64_t *positions)
{
    return convert(header, batch, NO_POSITION, positions);
}

size_t mmb_positions_to_store(const mmb_header *header, mmb_batch batch, uint64_t *positions)
{
    return convert(header, batch, header->positions - 1, positions);
}

mmb_range mmb_span_of(const mmb_header *header)
{
    return (mmb_range){mmb_value_at(header, 0), mmb_value_at(header, header->positions - 1)};
}

bool mmb_clip_range(const mmb_header *header, mmb_range range, mmb_run *run)
{
    const mmb_range span = mmb_span_of(header);
    const int64_t low = range.low > span.low ? range.low : span.low;
    const int64_t high = range.high < span.high ? range.high : span.high;
    *run = (mmb_run){mmb_position_of(header, low), mmb_position_of(header, high)};
    return low <= high;
}

mmb_status mmb_run_of_range(const mmb_header *header, mmb_range range, mmb_run *run, mmb_error *err)
{
    const mmb_key_rule rule = header->hasher.rule;
    const mmb_range span = mmb_span_of(header);
    if (range.low < span.low || range.high > span.high)
        return MMB_FAIL(err, MMB_ERR_RANGE, "%s is outside the span, %s to %s",
                        mmb_spell_value(rule, range.low < span.low ? range.low : range.high).text,
                        mmb_spell_value(rule, span.low).text,
                        mmb_spell_value(rule, span.high).text);
    (void)mmb_clip_range(header, range, run);
    return MMB_OK;
}

mmb_status mmb_run_of_key(const mmb_header *header, mmb_batch batch, size_t index, bool allow_range,
                          mmb_run *run, mmb_error *err)
{
    const mmb_key_rule rule = header->hasher.rule;
    mmb_range range;
    if (batch.keys) {
        const mmb_key key = batch.keys[index];
        uint8_t ipv6[MMB_IPV6_SIZE];
        mmb_key_fault fault = mmb_parse_key(rule, key, &range.low, ipv6);
        if (fault == MMB_KEY_VALID)
            range.high = range.low;
        else if (allow_range)
            fault = mmb_read_range(rule, key, &range);
        if (fault != MMB_KEY_VALID)
            return mmb_error_at(err, mmb_key_error(rule, key, fault, err), index);
    } else {
        range.low = range.high = batch.values[index];
        if (!mmb_value_fits_rule(rule, range.low))
            return mmb_invalid_key(rule, batch, index, err);
    }
    return mmb_error_at(err, mmb_run_of_range(header, range, run, err), index);
}

static void fill_bits(uint8_t *byte, uint8_t bits, bool set)
{
    *byte = set ? *byte | bits : *byte & (uint8_t)~bits;
}

void mmb_fill_run(uint8_t *bytes, mmb_run run, bool set)
{
    uint8_t *first = bytes + run.first / 8;
    uint8_t *last = bytes + run.last / 8;
    const uint8_t from_first = (uint8_t)(0xFF << run.first % 8);
    const uint8_t to_last = (uint8_t)(0xFF >> (7 - run.last % 8));
    if (first == last) {
        fill_bits(first, from_first & to_last, set);
        return;
    }
    fill_bits(first, from_first, set);
    memset(first + 1, set ? 0xFF : 0, (size_t)(last - first - 1));
    fill_bits(last, to_last, set);
}
