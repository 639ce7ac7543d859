#include "kinds/static/solver.h"

#include "core/error.h"

#include <stdlib.h>

/* The first attempt has 2.3% more slots than rows, and each later one 0.4% more. */
static size_t blocks_for(size_t rows, size_t attempt)
{
    const size_t slots = rows + rows * (6 + attempt) / 256;
    return mmb_max(mmb_divide_up(slots, MMB_BLOCK_SLOTS), MMB_ROW_BLOCKS);
}

/* Nearly every attempt that fails has a stretch with more rows than slots, and counting them finds
 * that for a tenth of the work. `starts` has how many rows start at each block. */
static bool has_room(const uint32_t *starts, size_t blocks)
{
    uint64_t waiting = 0;
    for (size_t block = 0; block < blocks; block++) {
        waiting += starts[block];
        if (waiting > (uint64_t)MMB_ROW_BLOCKS * MMB_BLOCK_SLOTS)
            return false;
        waiting -= mmb_min(waiting, MMB_BLOCK_SLOTS);
    }
    return true;
}

/* Moves a row on to its first coefficient, which it must have. */
static inline mmb_ribbon_row align(mmb_ribbon_row row)
{
    const unsigned zeros = (unsigned)__builtin_ctzll(row.coefficients);
    return (mmb_ribbon_row){row.coefficients >> zeros, row.slot + zeros, row.fingerprint};
}

/* Gaussian elimination. A row takes the slot of its first coefficient, and if another was there,
 * their sum goes on to a later slot. Following one row to its end would wait for each load and
 * mispredict its last, so every round takes each row one step. False if they are dependent. */
static bool fill_band(mmb_ribbon_row *restrict band, mmb_ribbon_row *restrict rows, size_t count)
{
    while (count > 0) {
        size_t left = 0;
        for (size_t i = 0; i < count; i++) {
            if (MMB_UNLIKELY(rows[i].coefficients == 0))
                return false;
            const mmb_ribbon_row row = align(rows[i]);
            const mmb_ribbon_row other = band[row.slot];
            band[row.slot] = row;
            rows[left] = (mmb_ribbon_row){row.coefficients ^ other.coefficients, row.slot,
                                          row.fingerprint ^ other.fingerprint};
            left += other.coefficients & 1;
        }
        count = left;
    }
    return true;
}

static bool try_attempt(mmb_solver *solver, const uint64_t *hashes, size_t count)
{
    const size_t blocks = solver->blocks;
    const uint64_t attempt = solver->attempt;
    mmb_ribbon_row *rows = solver->memory;
    mmb_ribbon_row *band = rows + count;
    uint32_t *starts = memset(band, 0, blocks * sizeof *starts);

    for (size_t i = 0; i < count; i++) {
        const uint64_t word = mmb_row_word(hashes[i], attempt);
        const uint32_t block = (uint32_t)mmb_row_block(word, blocks);
        starts[block]++;
        rows[i] = (mmb_ribbon_row){mmb_row_coefficients(word), block * MMB_BLOCK_SLOTS,
                                   (uint32_t)hashes[i]};
    }
    if (!has_room(starts, blocks))
        return false;
    solver->band = memset(band, 0, blocks * MMB_BLOCK_SLOTS * sizeof *band);
    return fill_band(band, rows, count);
}

mmb_status mmb_eliminate(mmb_solver *solver, const uint64_t *hashes, size_t count, mmb_error *err)
{
    for (size_t attempt = 0; attempt <= UINT16_MAX; attempt++) {
        solver->attempt = (uint16_t)attempt;
        solver->blocks = blocks_for(count, attempt);
        const size_t slots = solver->blocks * MMB_BLOCK_SLOTS;
        const size_t size = (count + slots) * sizeof(mmb_ribbon_row);
        if (size > solver->memory_limit || slots > UINT32_MAX)
            break;
        if (size > solver->memory_size) {
            free(solver->memory);
            solver->memory_size = mmb_min(size + size / 8, solver->memory_limit);
            solver->memory = malloc(solver->memory_size);
        }
        if (!solver->memory)
            return MMB_FAIL_MEMORY(err);
        if (try_attempt(solver, hashes, count))
            return MMB_OK;
    }
    return mmb_fail_crowded(err);
}

void mmb_solver_free(mmb_solver *solver)
{
    free(solver->memory);
    *solver = (mmb_solver){0};
}

mmb_status mmb_fail_crowded(mmb_error *err)
{
    return MMB_FAIL(err, MMB_ERR_MEMORY,
                    "the keys' hashes crowd together, as if they were chosen against the seed; "
                    "build with a random seed, or with more memory");
}
