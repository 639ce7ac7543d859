#include "staged_support.h"

#include <stdlib.h>

void enter_scratch_at_start(void)
{
    enter_scratch();
    set_clock(START);
}

mmb_params staged_params(mmb_kind kind, uint64_t capacity, double fpr)
{
    mmb_params params = bloom_params(MMB_KEYS_INT, capacity, fpr);
    params.kind = kind;
    params.window_milliseconds = kind == MMB_WINDOW ? WINDOW : 0;
    return params;
}

int64_t *run_of_ints(int64_t first, size_t count)
{
    int64_t *values = calloc(count + 1, sizeof *values);
    cr_assert_not_null(values);
    for (size_t i = 0; i < count; i++)
        values[i] = first + (int64_t)i;
    return values;
}

void add_run(mmb_set *set, int64_t first, size_t count)
{
    int64_t *values = run_of_ints(first, count);
    ASSERT_OK(mmb_add_ints(set, values, count, &last_error));
    free(values);
}

size_t found_in_run(mmb_set *set, int64_t first, size_t count)
{
    int64_t *values = run_of_ints(first, count);
    const size_t found = count_found(set, values, count);
    free(values);
    return found;
}

void build_run(const char *path, mmb_params params, int64_t first, size_t count)
{
    int64_t *values = run_of_ints(first, count);
    build_ints(path, params, values, count);
    free(values);
}

int64_t fill_stage(mmb_set *set, int64_t first)
{
    for (const size_t before = stages_of(set).count; stages_of(set).count == before;) {
        const mmb_stage stage = newest_stage(set);
        const size_t count = 500 + (stage.count < stage.capacity) * (stage.capacity - stage.count);
        add_run(set, first, count);
        first += (int64_t)count;
    }
    return first;
}

void assert_rate_within(mmb_set *set, double fpr)
{
    const size_t most_errors = 300;
    const size_t asked = (size_t)((double)most_errors / fpr);
    const size_t errors = found_in_run(set, -(int64_t)asked, asked);
    cr_assert_leq(errors, most_errors, "%zu of %zu non-members passed, at a target of %g", errors,
                  asked, fpr);
    cr_assert_leq(info_of(set).current_fpr, fpr);
}

void assert_about(uint64_t estimate, uint64_t actual)
{
    cr_assert(estimate >= actual - actual / 50 && estimate <= actual + actual / 50,
              "%zu is not about %zu", (size_t)estimate, (size_t)actual);
}

stage_list stages_of(mmb_set *set)
{
    stage_list stages = {.each = {MMB_STAGE_INIT}};
    ASSERT_OK(mmb_get_stages(set, stages.each, &stages.count, &last_error));
    return stages;
}

mmb_stage newest_stage(mmb_set *set)
{
    const stage_list stages = stages_of(set);
    cr_assert_gt(stages.count, 0);
    return stages.each[stages.count - 1];
}

void close_and_verify(mmb_set *writer)
{
    close_set(writer);
    mmb_set *set = open_set("set");
    assert_verifies(set);
    close_set(set);
}
