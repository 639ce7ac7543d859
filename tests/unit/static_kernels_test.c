/* The kernels of a ribbon, at every width and CPU level, against plain loops over its slots. */
#include "levels.h"
#include "static_support.h"

#include <stdlib.h>

enum {
    BLOCKS = 24,
    SLOTS = BLOCKS * MMB_BLOCK_SLOTS,
    STARTS = BLOCKS - MMB_ROW_BLOCKS + 1,
    PROBES = 400,
};

/* With no more slack than a file has, so that a sanitizer sees a read past it. */
static uint8_t *random_blocks(unsigned width, uint64_t *random)
{
    const size_t size = BLOCKS * width + MMB_RIBBON_SLACK;
    uint8_t *blocks = malloc(size);
    cr_assert_not_null(blocks);
    for (size_t i = 0; i < size; i++)
        blocks[i] = (uint8_t)next_random(random);
    return blocks;
}

static uint32_t slot_of(const uint8_t *blocks, unsigned width, size_t slot)
{
    uint32_t value = 0;
    for (unsigned bit = 0; bit < width; bit++)
        value |= (uint32_t)(blocks[slot / 8 * width + bit] >> slot % 8 & 1) << bit;
    return value;
}

static uint32_t sum_slots(const uint8_t *blocks, unsigned width, size_t first,
                          uint64_t coefficients)
{
    uint32_t sum = 0;
    for (size_t i = 0; i < 64; i++)
        if (coefficients >> i & 1)
            sum ^= slot_of(blocks, width, first + i);
    return sum;
}

/* Every other probe has one bit of its fingerprint flipped, which counts only below the width. */
Test(static_kernels, a_row_holds_only_if_every_column_does)
{
    uint64_t random = 1;
    for (unsigned width = 2; width <= MMB_MAX_FINGERPRINT_BITS; width++) {
        uint8_t *blocks = random_blocks(width, &random);
        mmb_ribbon_probe probes[PROBES];
        uint8_t expected[PROBES];
        for (size_t i = 0; i < PROBES; i++) {
            const uint8_t *row = blocks + i % STARTS * width;
            const uint64_t coefficients = i < 64 ? (uint64_t)1 << i : next_random(&random);
            const uint32_t flip = (uint32_t)(i % 2) << i / 2 % 32;
            probes[i] = (mmb_ribbon_probe){row, coefficients,
                                           sum_slots(row, width, 0, coefficients) ^ flip};
            expected[i] = flip == 0 || i / 2 % 32 >= width;
        }
        for (size_t i = 0; level(i); i++) {
            uint8_t hits[PROBES];
            level(i)->test_ribbon(probes, PROBES, width, hits);
            cr_assert_arr_eq(hits, expected, PROBES, "level %zu, width %u", i, width);
        }
        free(blocks);
    }
}

/* A tenth of its slots are free. */
static void fill_band(mmb_ribbon_row band[SLOTS], uint64_t *random)
{
    for (uint32_t slot = 0; slot < SLOTS; slot++) {
        const uint64_t within = UINT64_MAX >> (64 - mmb_min(SLOTS - slot, 64));
        band[slot] = (mmb_ribbon_row){(next_random(random) | 1) & within, slot, 0};
        band[slot].fingerprint = (uint32_t)next_random(random);
        if (next_random(random) % 10 == 0)
            band[slot] = (mmb_ribbon_row){0};
    }
}

Test(static_kernels, substitution_satisfies_each_row_and_leaves_free_slots_zero)
{
    uint64_t random = 2;
    for (unsigned width = 2; width <= MMB_MAX_FINGERPRINT_BITS; width++) {
        mmb_ribbon_row band[SLOTS];
        fill_band(band, &random);
        for (size_t i = 0; level(i); i++) {
            uint8_t *blocks = random_blocks(width, &random);
            const uint64_t after = mmb_load64(blocks + BLOCKS * width);
            level(i)->substitute(band, BLOCKS, width, blocks);
            size_t wrong = 0;
            for (size_t slot = 0; slot < SLOTS; slot++)
                wrong += sum_slots(blocks, width, slot, band[slot].coefficients | 1) !=
                         (band[slot].fingerprint & mmb_column_mask(width));
            cr_assert_eq(wrong, 0, "level %zu, width %u", i, width);
            cr_assert_eq(mmb_load64(blocks + BLOCKS * width), after);
            free(blocks);
        }
    }
}

/* The lookup of format-spec/static.md, for a ribbon of one shard. */
static bool passes(const mmb_ribbon *ribbon, uint64_t attempt, uint64_t hash)
{
    const uint64_t word = (hash ^ attempt * 0xD6E8FEB86659FD93U) * 0x9E3779B97F4A7C15U;
    const uint64_t coefficients = (word ^ word >> 32) * 0xBF58476D1CE4E5B9U;
    return sum_slots(ribbon->blocks, (unsigned)ribbon->width, 8 * mmb_reduce(word, STARTS),
                     coefficients) == hash % ((uint64_t)1 << ribbon->width);
}

/* Changes one of the slots of the key's row so that it passes. */
static void admit(const mmb_ribbon *ribbon, uint8_t *blocks, uint64_t hash)
{
    mmb_ribbon_probe probe = {0};
    cr_assert(mmb_locate_row(ribbon, hash, &probe));
    const unsigned width = (unsigned)ribbon->width;
    const uint32_t error =
        sum_slots(probe.blocks, width, 0, probe.coefficients) ^ probe.fingerprint;
    const unsigned slot = (unsigned)__builtin_ctzll(probe.coefficients);
    uint8_t *block = blocks + (probe.blocks - blocks) + slot / 8 * width;
    for (unsigned bit = 0; bit < width; bit++)
        block[bit] ^= (uint8_t)((error >> bit & 1) << slot % 8);
}

static void check_hash(const mmb_ribbon *ribbon, uint64_t hash, bool expected)
{
    mmb_direct direct = {.guard = {&(uint64_t){0}, &(uint64_t){UINT64_MAX}}};
    memcpy(direct.state, ribbon, sizeof *ribbon);
    for (size_t i = 0; level(i); i++) {
        bool found = !expected;
        if (level(i)->direct.probe_ribbon((mmb_set *)&direct, hash, &found, NULL) != MMB_OK ||
            found != expected)
            cr_assert_fail("level %zu, width %zu", i, ribbon->width);
    }
}

Test(static_kernels, single_hashes)
{
    uint64_t random = 3;
    for (unsigned width = 2; width <= MMB_MAX_FINGERPRINT_BITS; width++) {
        uint8_t *blocks = random_blocks(width, &random);
        const uint64_t attempt = (uint16_t)next_random(&random);
        const uint64_t directory[] = {attempt, BLOCKS << MMB_ATTEMPT_BITS};
        const mmb_ribbon ribbon = {.directory = (const uint8_t *)directory,
                                   .blocks = blocks,
                                   .shards = 1,
                                   .block_count = BLOCKS,
                                   .width = width,
                                   .column_mask = mmb_column_mask(width)};
        for (int i = 0; i < 128; i++) {
            const uint64_t hash = next_random(&random);
            check_hash(&ribbon, hash, passes(&ribbon, attempt, hash));
            admit(&ribbon, blocks, hash);
            cr_assert(passes(&ribbon, attempt, hash));
            check_hash(&ribbon, hash, true);
        }
        free(blocks);
    }
}
