/* Numbers of more than 64 bits: IPv6 addresses, and counts of them. */
#ifndef MMB_CORE_WIDE_H
#define MMB_CORE_WIDE_H

#include "core/bytes.h"

#include <mmbits/members.h>

typedef __uint128_t mmb_u128;

/* The addresses of ::ffff:0:0/96, which are IPv4. */
#define MMB_FIRST_MAPPED ((mmb_u128)0xFFFF00000000)
#define MMB_LAST_MAPPED ((mmb_u128)0xFFFFFFFFFFFF)

static inline bool mmb_is_mapped(mmb_u128 address)
{
    return address >= MMB_FIRST_MAPPED && address <= MMB_LAST_MAPPED;
}

static inline mmb_u128 mmb_low_bits128(unsigned count)
{
    return (count < 128 ? (mmb_u128)1 << count : 0) - 1;
}

static inline mmb_u128 mmb_join128(mmb_wide_value value)
{
    return (mmb_u128)value.high << 64 | value.low;
}

static inline mmb_wide_value mmb_split128(mmb_u128 value)
{
    return (mmb_wide_value){(uint64_t)(value >> 64), (uint64_t)value};
}

static inline mmb_u128 mmb_load_big128(const uint8_t *bytes)
{
    return mmb_join128((mmb_wide_value){__builtin_bswap64(mmb_load64(bytes)),
                                        __builtin_bswap64(mmb_load64(bytes + 8))});
}

static inline void mmb_store_big128(uint8_t *bytes, mmb_u128 value)
{
    mmb_store64(bytes, __builtin_bswap64((uint64_t)(value >> 64)));
    mmb_store64(bytes + 8, __builtin_bswap64((uint64_t)value));
}

mmb_wide_count mmb_wide_sum(mmb_u128 a, mmb_u128 b);

/* Between the two forms of a count. MMB_NO_COUNT stands for one that is unknown or does not fit. */
mmb_wide_count mmb_widen_count(uint64_t count);
uint64_t mmb_narrow_count(const mmb_wide_count *count);

#endif
