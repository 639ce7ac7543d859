/* The loops of every CPU level. A level's file defines its operations on one cache line, includes
 * this, and names its table with MMB_DEFINE_KERNELS:
 *
 *     line                         64 bytes, in registers
 *     line_load, line_store        from and to memory
 *     line_of_pattern(pattern)     the 8 bits of a probe
 *     line_covers(bits, wanted)    whether the wanted bit of every lane is set
 *     line_lacks(bits, wanted)     the number of lanes that have none of their wanted bits
 *     line_or(a, b)
 *     line_add(a, b)               adds lane to lane
 *     line_count(bits)             lanes that sum to the number of set bits
 *     multiply_blocks(blocks, width, coefficients)
 *                                  in its low `width` bits, the XOR of the slots of a ribbon that
 *                                  the coefficients select; it may read MMB_RIBBON_SLACK more bytes
 *
 * A level that multiplies in vectors also defines LOCATES_AT_ONCE, and locate_several to do what
 * mmb_probe_of does for that many hashes. One that defines HAS_OFFSET_GROUPS has its own
 * unpack_offsets, and match_groups for groups of MATCH_GROUP.
 */
#ifndef MMB_SIMD_LOOPS_H
#define MMB_SIMD_LOOPS_H

#include "core/hash.h"
#include "simd/cells.h"
#include "simd/offsets.h"

enum {
    LINE_SIZE = 64,
    PREFETCH_AHEAD = 8,
};

/* False for a key that is left to mmb_parse_key. */
MMB_INLINE bool parse_plain_value(mmb_key_rule rule, mmb_key key, int64_t *value)
{
#ifdef PARSES_PLAIN_VALUES
    return rule == MMB_KEYS_IP
               ? parse_plain_address(key, value)
               : parse_plain_integer(key, rule == MMB_KEYS_UINT ? UINT64_MAX : INT64_MAX, value);
#else
    (void)rule;
    (void)key;
    *value = 0;
    return false;
#endif
}

#include "simd/direct_steps.h"
#include "simd/pipeline.h"
#include "simd/ribbon_loops.h"
#include "simd/stages.h"

static uint64_t checksum(const uint8_t *bytes, size_t size)
{
    return XXH3_64bits(bytes, size);
}

static uint64_t count_bits(const uint8_t *bytes, size_t size)
{
    _Alignas(LINE_SIZE) uint64_t lanes[MMB_LANES] = {0};
    line sums = line_load((const uint8_t *)lanes);
    for (size_t at = 0; at < size; at += LINE_SIZE)
        sums = line_add(sums, line_count(line_load(bytes + at)));
    line_store((uint8_t *)lanes, sums);

    uint64_t total = 0;
    for (unsigned lane = 0; lane < MMB_LANES; lane++)
        total += lanes[lane];
    return total;
}

static uint64_t count_cells(const uint8_t *bytes, size_t size, unsigned cell_bits)
{
    if (cell_bits == 1)
        return count_bits(bytes, size);

    uint64_t total = 0;
    uint64_t marks[256];
    for (size_t at = 0; at < size; at += sizeof marks) {
        const size_t part = mmb_min(sizeof marks, size - at);
        for (size_t i = 0; i < part / sizeof *marks; i++)
            marks[i] = mmb_nonzero_cells(mmb_load64(bytes + at + i * sizeof *marks), cell_bits);
        total += count_bits((const uint8_t *)marks, part);
    }
    return total;
}

MMB_INLINE uint64_t run_starts(uint64_t word, uint64_t before)
{
    return word & ~(word << 1 | before >> 63);
}

static uint64_t count_runs(const uint8_t *bytes, size_t size)
{
    _Alignas(LINE_SIZE) uint64_t starts[256];
    for (size_t i = 0; i < MMB_LANES; i++)
        starts[i] =
            run_starts(mmb_load64(bytes + 8 * i), i > 0 ? mmb_load64(bytes + 8 * i - 8) : 0);
    uint64_t total = count_bits((const uint8_t *)starts, LINE_SIZE);

    for (size_t at = LINE_SIZE; at < size; at += sizeof starts) {
        const size_t part = mmb_min(sizeof starts, size - at);
        for (size_t i = 0; i < part / sizeof *starts; i++)
            starts[i] =
                run_starts(mmb_load64(bytes + at + 8 * i), mmb_load64(bytes + at + 8 * i - 8));
        total += count_bits((const uint8_t *)starts, part);
    }
    return total;
}

/* A loop for each bit would mispredict its end. So each round stores several numbers, and those of
 * the next word overwrite the excess. */
static size_t list_bits(const uint8_t *bytes, size_t words, uint64_t first,
                        uint64_t *restrict numbers)
{
    size_t count = 0;
    for (size_t i = 0; i < words; i++, first += 64) {
        uint64_t word = mmb_load64(bytes + 8 * i);
        uint64_t *next = numbers + count;
        count += (size_t)__builtin_popcountll(word);
        do {
#pragma GCC unroll 4
            for (int round = 0; round < 4; round++, word &= word - 1)
                *next++ = first + (uint64_t)__builtin_ctzll(word | (uint64_t)1 << 63);
        } while (word);
    }
    return count;
}

static void test_probes(const mmb_probe *probes, size_t count, uint8_t *hits)
{
    for (size_t i = 0; i < count; i++) {
        /* The caller's prefetch goes only as far as the second-level cache. */
        __builtin_prefetch(probes[mmb_min(i + PREFETCH_AHEAD, count - 1)].bucket);
        hits[i] = passes(probes[i].bucket, probes[i].pattern);
    }
}

static void set_probes(const mmb_probe *probes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint8_t *at = probes[i].bucket;
        line_store(at, line_or(line_load(at), line_of_pattern(probes[i].pattern)));
    }
}

static void add_probes(const mmb_probe *probes, size_t count, uint8_t *fresh, mmb_delta *delta)
{
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(probes[mmb_min(i + PREFETCH_AHEAD, count - 1)].bucket, 1);
        uint8_t *at = probes[i].bucket;
        const line bits = line_load(at);
        const line wanted = line_of_pattern(probes[i].pattern);
        const unsigned lacking = line_lacks(bits, wanted);
        if (lacking > 0)
            line_store(at, line_or(bits, wanted));
        mmb_add_to_delta(delta, lacking);
        fresh[i] = (uint8_t)lacking;
    }
}

static size_t parse_values(mmb_key_rule rule, const mmb_key *keys, size_t count, bool passes_ipv6,
                           int64_t *values)
{
    for (size_t i = 0; i < count; i++) {
        if (parse_plain_value(rule, keys[i], &values[i]))
            continue;
        const mmb_key_fault fault = mmb_parse_key(rule, keys[i], &values[i], NULL);
        if (fault == MMB_KEY_IPV6 && passes_ipv6)
            values[i] = INT64_MIN;
        else if (fault != MMB_KEY_VALID)
            return i;
    }
    return count;
}

/* With a constant operation and width, the compiler vectorises this for the level. */
MMB_INLINE void combine_words(uint8_t *out, const uint8_t *bytes, const uint8_t *other, size_t size,
                              mmb_set_operation operation, unsigned cell_bits)
{
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        const uint64_t a = mmb_load64(bytes + at);
        const uint64_t b = mmb_load64(other + at);
        uint64_t result = a | b;
        if (cell_bits > 1)
            result = mmb_sum_cells(a, b, cell_bits);
        else if (operation == MMB_INTERSECTION)
            result = a & b;
        else if (operation == MMB_DIFFERENCE)
            result = a & ~b;
        else if (operation == MMB_XOR)
            result = a ^ b;
        mmb_store64(out + at, result);
    }
}

MMB_INLINE void combine_cells(uint8_t *out, const uint8_t *bytes, const uint8_t *other, size_t size,
                              mmb_set_operation operation, unsigned cell_bits)
{
    if (cell_bits == 4)
        combine_words(out, bytes, other, size, MMB_UNION, 4);
    else if (cell_bits == 2)
        combine_words(out, bytes, other, size, MMB_UNION, 2);
    else if (operation == MMB_INTERSECTION)
        combine_words(out, bytes, other, size, MMB_INTERSECTION, 1);
    else if (operation == MMB_DIFFERENCE)
        combine_words(out, bytes, other, size, MMB_DIFFERENCE, 1);
    else if (operation == MMB_XOR)
        combine_words(out, bytes, other, size, MMB_XOR, 1);
    else
        combine_words(out, bytes, other, size, MMB_UNION, 1);
}

/* The compiler vectorises a loop only where it knows how the arrays overlap. */
static void combine(uint8_t *out, const uint8_t *bytes, const uint8_t *other, size_t size,
                    mmb_set_operation operation, unsigned cell_bits)
{
    if (out == bytes)
        combine_cells(out, out, other, size, operation, cell_bits);
    else
        combine_cells(out, bytes, other, size, operation, cell_bits);
}

#define MMB_DEFINE_KERNELS(level)                                                                  \
    const mmb_kernels mmb_##level##_kernels = {                                                    \
        .name = #level,                                                                            \
        .direct = DIRECT_STEPS,                                                                    \
        .checksum = checksum,                                                                      \
        .count_cells = count_cells,                                                                \
        .count_runs = count_runs,                                                                  \
        .list_bits = list_bits,                                                                    \
        .test_probes = test_probes,                                                                \
        .probe_stages = probe_stages,                                                              \
        .hash_keys = hash_keys,                                                                    \
        .probe_keys = probe_keys,                                                                  \
        .probe_hashes = probe_hashes,                                                              \
        .set_keys = set_keys,                                                                      \
        .set_hashes = set_hashes,                                                                  \
        .set_probes = set_probes,                                                                  \
        .add_probes = add_probes,                                                                  \
        .test_ribbon = test_ribbon,                                                                \
        .substitute = substitute,                                                                  \
        .parse_values = parse_values,                                                              \
        .unpack_offsets = unpack_offsets,                                                          \
        .match_offsets = match_offsets,                                                            \
        .combine = combine,                                                                        \
    }

#endif
