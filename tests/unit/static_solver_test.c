/* Solving one shard of a static filter, from its hashes. */
#include "static_support.h"

#include "kinds/static/solver.h"
#include "simd/kernels.h"

#include <stdlib.h>

enum {
    /* Eight standard deviations above the largest mean. */
    LARGEST_SHARD = 4096 + 8 * 64,
};

/* Returns the blocks, which the caller frees. */
static uint8_t *solve(mmb_solver *solver, const uint64_t *hashes, size_t count, unsigned width)
{
    ASSERT_OK(mmb_eliminate(solver, hashes, count, &last_error));
    cr_assert_leq(solver->memory_size, solver->memory_limit);
    uint8_t *blocks = calloc(solver->blocks * width + MMB_RIBBON_SLACK, 1);
    cr_assert_not_null(blocks);
    mmb_best_kernels()->substitute(solver->band, solver->blocks, width, blocks);
    return blocks;
}

static void check_shard(mmb_solver *solver, const uint64_t *hashes, size_t count, unsigned width)
{
    uint8_t *blocks = solve(solver, hashes, count, width);
    const uint64_t directory[] = {solver->attempt, solver->blocks << MMB_ATTEMPT_BITS};
    const mmb_ribbon ribbon = {.directory = (const uint8_t *)directory,
                               .blocks = blocks,
                               .shards = 1,
                               .block_count = solver->blocks,
                               .width = width};
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        mmb_ribbon_probe probe;
        uint8_t hit = 0;
        if (mmb_locate_row(&ribbon, hashes[i], &probe))
            mmb_best_kernels()->test_ribbon(&probe, 1, width, &hit);
        found += hit;
    }
    cr_assert_eq(found, count, "one of %zu hashes is missed", count);
    free(blocks);
}

Test(static_solver, every_size_of_a_shard)
{
    static uint64_t hashes[LARGEST_SHARD];
    mmb_solver solver = {.memory_limit = 256 * MMB_KIB};
    uint64_t random = 1;
    for (size_t count = 0; count <= LARGEST_SHARD; count++) {
        for (size_t i = 0; i < count; i++)
            hashes[i] = next_random(&random);
        check_shard(&solver, hashes, count, 2 + (unsigned)count % 31);
    }
    mmb_solver_free(&solver);
}

Test(static_solver, the_order_of_the_hashes_changes_nothing)
{
    mmb_solver solver = {.memory_limit = MMB_MIB};
    for (size_t count = 1; count < LARGEST_SHARD; count += count / 4 + 1) {
        uint64_t *hashes = (uint64_t *)random_ints(count << 32, count);
        uint8_t *first = solve(&solver, hashes, count, 32);
        const size_t blocks = solver.blocks;
        uint64_t random = count;
        for (size_t i = 1; i < count; i++) {
            const size_t other = next_random(&random) % (i + 1);
            const uint64_t hash = hashes[i];
            hashes[i] = hashes[other];
            hashes[other] = hash;
        }
        uint8_t *second = solve(&solver, hashes, count, 32);
        cr_assert_eq(solver.blocks, blocks);
        cr_assert_arr_eq(first, second, blocks * 32, "%zu hashes", count);
        free(second);
        free(first);
        free(hashes);
    }
    mmb_solver_free(&solver);
}

Test(static_solver, hashes_that_differ_in_few_bits)
{
    static uint64_t hashes[4096];
    mmb_solver solver = {.memory_limit = MMB_MIB};
    for (unsigned shift = 0; shift <= 52; shift++) {
        for (uint64_t i = 0; i < COUNT_OF(hashes); i++)
            hashes[i] = i << shift;
        check_shard(&solver, hashes, COUNT_OF(hashes), 32);
        cr_expect_lt(solver.attempt, 32, "shift %u", shift);
    }
    mmb_solver_free(&solver);
}

/* Each hash has no coefficients at one attempt. The last of those needs both bytes of its number.
 */
Test(static_solver, hashes_that_defeat_the_first_attempts)
{
    uint64_t hashes[300];
    for (uint64_t attempt = 0; attempt < COUNT_OF(hashes); attempt++) {
        hashes[attempt] = attempt * 0xD6E8FEB86659FD93U;
        cr_assert_eq(mmb_row_coefficients(mmb_row_word(hashes[attempt], attempt)), 0);
    }
    mmb_solver solver = {.memory_limit = MMB_MIB};
    check_shard(&solver, hashes, COUNT_OF(hashes), 32);
    cr_assert_geq(solver.attempt, COUNT_OF(hashes));
    mmb_solver_free(&solver);
}

Test(static_solver, a_shard_that_would_pass_the_memory_limit_is_refused)
{
    uint64_t *hashes = (uint64_t *)random_ints(1, 4096);
    mmb_solver solver = {.memory_limit = 100 * MMB_KIB};
    ASSERT_STATUS(mmb_eliminate(&solver, hashes, 4096, &last_error), MMB_ERR_MEMORY);
    assert_message_has("crowd together");
    check_shard(&solver, hashes, 2048, 8);
    mmb_solver_free(&solver);
    free(hashes);
}
