/* Every CPU level against plain loops. AVX-512 also runs emulated, for CPUs that lack it. */
#include "core/bytes.h"
#include "core/hash.h"
#include "levels.h"
#include "simd/cells.h"

#include <criterion/criterion.h>

enum {
    LINES = 96,
    SIZE = LINES * 64,
    PROBES = 500,
};

static void fill(uint8_t *bytes, size_t size, uint64_t seed)
{
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)mmb_next_random(&seed);
}

static void scatter_probes(uint8_t *lines, mmb_probe *probes, uint64_t seed)
{
    for (size_t i = 0; i < PROBES; i++) {
        probes[i].bucket = lines + mmb_next_random(&seed) % LINES * 64;
        probes[i].pattern = mmb_next_random(&seed);
    }
}

static unsigned position_in_line(mmb_probe probe, unsigned lane)
{
    return lane * 64 + (unsigned)(probe.pattern >> (16 + 6 * lane)) % 64;
}

static uint64_t count_cells(const uint8_t *bytes, size_t size, unsigned width)
{
    uint64_t count = 0;
    for (size_t bit = 0; bit < size * 8; bit += width)
        count += (bytes[bit / 8] >> bit % 8) % (1 << width) != 0;
    return count;
}

Test(kernels, checksum_and_count_at_every_length)
{
    _Alignas(64) uint8_t bytes[SIZE];
    fill(bytes, SIZE, 1);
    memset(bytes + 640, 0xFF, 640);
    for (size_t i = 0; level(i); i++) {
        for (size_t size = 64; size <= SIZE; size += 64) {
            for (unsigned width = 1; width <= 4; width *= 2)
                cr_assert_eq(level(i)->count_cells(bytes, size, width),
                             count_cells(bytes, size, width), "%s", level(i)->name);
            cr_assert_eq(level(i)->checksum(bytes, size), XXH3_64bits(bytes, size));
        }
    }
}

Test(kernels, probes_set_exactly_their_bits)
{
    for (size_t i = 0; level(i); i++) {
        _Alignas(64) uint8_t lines[SIZE] = {0};
        uint8_t expected[SIZE] = {0};
        mmb_probe probes[PROBES];
        scatter_probes(lines, probes, 2);
        uint8_t fresh[PROBES];
        level(i)->set_probes(probes, PROBES / 2);
        const uint64_t first_count = count_cells(lines, SIZE, 1);
        mmb_delta delta = 0;
        level(i)->add_probes(probes + PROBES / 2, PROBES / 2, fresh + PROBES / 2, &delta);
        cr_assert_eq((uint64_t)mmb_cells_of_delta(delta),
                     count_cells(lines, SIZE, 1) - first_count);

        for (size_t p = 0; p < PROBES; p++) {
            const uint64_t before = count_cells(expected, SIZE, 1);
            for (unsigned lane = 0; lane < MMB_LANES; lane++) {
                const unsigned bit = position_in_line(probes[p], lane);
                expected[probes[p].bucket - lines + bit / 8] |= (uint8_t)(1U << bit % 8);
            }
            if (p >= PROBES / 2)
                cr_assert_eq(fresh[p], count_cells(expected, SIZE, 1) - before);
        }
        cr_assert_arr_eq(lines, expected, SIZE, "%s", level(i)->name);
    }
}

Test(kernels, a_probe_passes_only_with_all_eight_bits)
{
    for (size_t i = 0; level(i); i++) {
        _Alignas(64) uint8_t lines[SIZE];
        mmb_probe probes[PROBES];
        scatter_probes(lines, probes, 3);
        for (size_t p = 0; p < PROBES; p++) {
            uint8_t hit;
            memset(probes[p].bucket, 0xFF, 64);
            level(i)->test_probes(&probes[p], 1, &hit);
            cr_assert_eq(hit, 1, "%s", level(i)->name);

            const unsigned bit = position_in_line(probes[p], p % MMB_LANES);
            probes[p].bucket[bit / 8] ^= (uint8_t)(1U << bit % 8);
            level(i)->test_probes(&probes[p], 1, &hit);
            cr_assert_eq(hit, 0, "%s", level(i)->name);
        }
    }
}

static unsigned combined(unsigned a, unsigned b, mmb_set_operation operation, unsigned width)
{
    const unsigned results[] = {[MMB_UNION] = (unsigned)mmb_min(a + b, (1U << width) - 1),
                                [MMB_INTERSECTION] = a && b,
                                [MMB_DIFFERENCE] = a && !b,
                                [MMB_XOR] = a != b};
    return results[operation];
}

static void check_combine(const mmb_kernels *kernels, mmb_set_operation operation, unsigned width)
{
    uint8_t a[SIZE];
    uint8_t b[SIZE];
    uint8_t result[SIZE];
    fill(a, SIZE, 4);
    fill(b, SIZE, 5);
    memcpy(result, a, SIZE);
    kernels->combine(result, b, SIZE, operation, width);
    for (size_t i = 0; i < SIZE * 8 / width; i++)
        if (mmb_cell(result, i, width) !=
            combined(mmb_cell(a, i, width), mmb_cell(b, i, width), operation, width))
            cr_assert_fail("%s: operation %d, width %u, cell %zu", kernels->name, operation, width,
                           i);
}

Test(kernels, combining_works_cell_by_cell)
{
    for (size_t i = 0; level(i); i++) {
        for (mmb_set_operation operation = MMB_UNION; operation <= MMB_XOR; operation++)
            check_combine(level(i), operation, 1);
        check_combine(level(i), MMB_UNION, 2);
        check_combine(level(i), MMB_UNION, 4);
    }
}
