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

Test(kernels, bits_are_listed_and_their_runs_counted)
{
    static uint8_t bytes[SIZE];
    static uint64_t expected[8 * SIZE];
    static uint64_t listed[8 * SIZE];
    fill(bytes, SIZE, 1);
    memset(bytes + 60, 0xFF, 640);
    memset(bytes + 800, 0, 100);
    size_t count = 0;
    uint64_t runs = 0;
    for (size_t size = 64, bit = 0; size <= SIZE; size += 64) {
        for (; bit < 8 * size; bit++) {
            if (bytes[bit / 8] >> bit % 8 & 1) {
                runs += count == 0 || expected[count - 1] != 1000 + bit - 1;
                expected[count++] = 1000 + bit;
            }
        }
        for (size_t i = 0; level(i); i++) {
            cr_assert_eq(level(i)->count_runs(bytes, size), runs, "%s", level(i)->name);
            cr_assert_eq(level(i)->list_bits(bytes, size / 8, 1000, listed), count);
            cr_assert_eq(memcmp(listed, expected, count * sizeof *listed), 0, "%s", level(i)->name);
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

Test(kernels, a_hash_gets_a_bit_for_each_stage_that_has_its_probe_or_cannot_be_read)
{
    enum {
        STAGES = 47,
        HASHES = 300,
        SEED = 5
    };
    static _Alignas(64) uint8_t payload[2 * MMB_CHUNK_BUCKETS * 64];
    mmb_bucket_range ranges[STAGES];
    uint64_t hashes[HASHES];
    for (size_t at = 0; at < sizeof payload; at++)
        payload[at] = (uint8_t) ~(1U << mmb_probe_word(at * at, 0) % 7);
    for (size_t j = 0; j < STAGES; j++)
        ranges[j] = (mmb_bucket_range){j * 40, 1 + j % 40};
    for (size_t key = 0; key < HASHES; key++)
        hashes[key] = mmb_probe_word(key, 1);

    for (size_t width = 1; width <= STAGES; width += 2) {
        const atomic_bool readable[2] = {true, width % 4 == 1};
        const mmb_stage_array stages = {payload, readable, SEED, ranges, width};
        const size_t count = width % 3 == 0 ? 2 : HASHES;
        uint64_t expected[HASHES] = {0};
        bool read_all = true;
        for (size_t at = 0; at < count * width; at++) {
            const uint64_t word = mmb_probe_word(hashes[at / width], SEED);
            const mmb_bucket_range range = ranges[at % width];
            const uint64_t bucket = range.first + mmb_probe_bucket(word, range.count);
            uint8_t hit;
            mmb_scalar_kernels.test_probes(
                &(mmb_probe){payload + bucket * 64, mmb_probe_pattern(word)}, 1, &hit);
            read_all &= readable[bucket / MMB_CHUNK_BUCKETS];
            expected[at / width] |= (uint64_t)(hit || !readable[bucket / MMB_CHUNK_BUCKETS])
                                    << at % width;
        }
        for (size_t i = 0; level(i); i++) {
            uint64_t hits[HASHES] = {0};
            cr_assert_eq(level(i)->probe_stages(&stages, hashes, count, hits), read_all);
            cr_assert_arr_eq(hits, expected, sizeof hits, "%s, %zu stages", level(i)->name, width);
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
    uint8_t in_place[SIZE];
    kernels->combine(result, a, b, SIZE, operation, width);
    kernels->combine(in_place, memcpy(in_place, a, SIZE), b, SIZE, operation, width);
    cr_assert_eq(memcmp(in_place, result, SIZE), 0);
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

/* Ascending offsets from above 0, with gaps of up to `gap`. */
static void draw_offsets(uint32_t *offsets, size_t count, uint32_t gap, uint64_t *seed)
{
    for (size_t i = 0; i < count; i++)
        offsets[i] = (i > 0 ? offsets[i - 1] : 0) + 1 + (uint32_t)(mmb_next_random(seed) % gap);
}

static bool unpacks(const mmb_kernels *kernels, const uint32_t *offsets, size_t count,
                    unsigned width)
{
    uint8_t highs[255 + MMB_OFFSET_GROUP];
    uint8_t lows[2 * 255 + 16];
    fill(highs, sizeof highs, count);
    fill(lows, sizeof lows, count);
    for (size_t i = 0; i < count; i++) {
        highs[i] = (uint8_t)(offsets[i] >> width);
        for (size_t bit = 0, at = i * width; bit < width; bit++, at++)
            lows[at / 8] =
                (uint8_t)((lows[at / 8] & ~(1U << at % 8)) | (offsets[i] >> bit & 1) << at % 8);
    }
    uint32_t unpacked[255 + MMB_OFFSET_GROUP];
    if (!kernels->unpack_offsets(&(mmb_packed){highs, lows, width}, count, unpacked))
        return false;
    cr_assert_arr_eq(unpacked, offsets, count * sizeof *offsets, "%s", kernels->name);
    return true;
}

Test(kernels, offsets_unpack_only_if_they_ascend)
{
    uint64_t seed = 1;
    uint32_t offsets[255];
    for (size_t i = 0; level(i); i++) {
        for (unsigned width = 0; width <= MMB_NARROW_WIDTH; width++) {
            cr_assert(unpacks(level(i), offsets, 0, width));
            for (size_t count = 1; count <= 255; count += count < 20 ? 1 : 47) {
                draw_offsets(offsets, count, 1U << width, &seed);
                cr_assert(unpacks(level(i), offsets, count, width), "%s", level(i)->name);
                const size_t repeated = mmb_next_random(&seed) % count;
                offsets[repeated] = repeated > 0 ? offsets[repeated - 1] : 0;
                cr_assert_not(unpacks(level(i), offsets, count, width), "%s", level(i)->name);
            }
        }
    }
}

Test(kernels, offsets_match_those_that_the_others_have)
{
    uint64_t seed = 1;
    for (unsigned round = 0; round < 500; round++) {
        uint32_t offsets[2][256 + MMB_OFFSET_PADDING];
        size_t counts[2];
        for (size_t side = 0; side < 2; side++) {
            counts[side] = 1 + mmb_next_random(&seed) % (round % 2 ? 256 : 20);
            draw_offsets(offsets[side], counts[side], 1U << mmb_next_random(&seed) % 5, &seed);
            mmb_pad_offsets(offsets[side], counts[side]);
        }
        const int32_t shift = (int32_t)(mmb_next_random(&seed) % 41) - 20;

        for (size_t i = 0; level(i); i++) {
            uint8_t matches[256 / 8] = {0};
            level(i)->match_offsets(offsets[0], counts[0], shift, offsets[1], counts[1], matches);
            for (size_t at = 0; at < counts[0]; at++) {
                bool expected = false;
                for (size_t other = 0; other < counts[1]; other++)
                    expected |= offsets[0][at] + (uint32_t)shift == offsets[1][other];
                cr_assert_eq(matches[at / 8] >> at % 8 & 1, expected, "%s", level(i)->name);
            }
        }
    }
}
