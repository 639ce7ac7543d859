#include "core/wide.h"

mmb_wide_count mmb_wide_sum(mmb_u128 a, mmb_u128 b)
{
    const mmb_u128 sum = a + b;
    mmb_wide_count count = {.words = {(uint64_t)sum, (uint64_t)(sum >> 64), sum < a}};

    /* The sum may not fit, but a tenth of it does. */
    const unsigned ones = (unsigned)(a % 10 + b % 10);
    char text[sizeof count.digits] = {0};
    char *first = text + sizeof text - 1;
    *--first = (char)('0' + ones % 10);
    for (mmb_u128 rest = a / 10 + b / 10 + ones / 10; rest > 0; rest /= 10)
        *--first = (char)('0' + (unsigned)(rest % 10));
    memcpy(count.digits, first, strlen(first));
    return count;
}

mmb_wide_count mmb_widen_count(uint64_t count)
{
    return count == MMB_NO_COUNT ? (mmb_wide_count){0} : mmb_wide_sum(count, 0);
}

uint64_t mmb_narrow_count(const mmb_wide_count *count)
{
    return count->digits[0] && !count->words[1] && !count->words[2] ? count->words[0]
                                                                    : MMB_NO_COUNT;
}

static unsigned trailing_zeros(mmb_u128 value)
{
    const mmb_wide_value halves = mmb_split128(value);
    if (halves.low)
        return (unsigned)__builtin_ctzll(halves.low);
    return halves.high ? 64 + (unsigned)__builtin_ctzll(halves.high) : 128;
}

/* The host bits of the largest block that has no more than `more` + 1 addresses. */
static unsigned fitting_bits(mmb_u128 more)
{
    const mmb_wide_value size = mmb_split128(more + 1);
    if (size.high)
        return 64 + mmb_log2(size.high);
    return size.low ? mmb_log2(size.low) : 128;
}

/* Taking each time the largest block that starts at the low end and fits gives the fewest. */
size_t mmb_cidr_blocks(const mmb_wide_range *range, mmb_cidr_block blocks[MMB_MAX_CIDR_BLOCKS])
{
    const unsigned width = range->is_ipv6 ? 128 : 32;
    mmb_u128 first = mmb_join128(range->first);
    mmb_u128 last = mmb_join128(range->last);
    if (first > last || last > mmb_low_bits128(width))
        return 0;

    /* A wider block may take in the mapped addresses for free, as ::/80 does. */
    if (last == MMB_FIRST_MAPPED - 1)
        last = MMB_LAST_MAPPED;
    for (size_t count = 0;;) {
        const unsigned host_bits =
            (unsigned)mmb_min(trailing_zeros(first), fitting_bits(last - first));
        if (!mmb_is_mapped(first))
            blocks[count++] = (mmb_cidr_block){mmb_split128(first), width - host_bits};
        first |= mmb_low_bits128(host_bits);
        if (first++ == last)
            return count;
    }
}
