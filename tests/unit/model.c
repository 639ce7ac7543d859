#include "model.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

model new_model(int64_t first, uint64_t size, uint64_t seed)
{
    model m = {first, size, calloc(size, 1), seed};
    cr_assert_not_null(m.tallies);
    return m;
}

int64_t value_at(const model *m, uint64_t position)
{
    return m->first + (int64_t)position;
}

static bool model_has(const model *m, int64_t value)
{
    uint64_t position = (uint64_t)value - (uint64_t)m->first;
    return value >= m->first && position < m->size && m->tallies[position] > 0;
}

/* Half of all positions fall beside the edge of a word or a chunk, where the faults are. A
 * tally's chunk holds half as many values as a bitmap's. */
uint64_t random_position(model *m)
{
    uint64_t position = next_random(&m->random) % m->size;
    uint64_t choice = next_random(&m->random);
    if (choice & 1) {
        uint64_t unit = choice & 2 ? 64 : CHUNK_BITS / 2;
        position = position / unit * unit + m->size - 1 + (choice >> 8) % 3;
    }
    return position % m->size;
}

mmb_range random_range(model *m, uint64_t longest)
{
    uint64_t low = random_position(m);
    uint64_t high = random_position(m);
    if (high < low || high - low >= longest)
        high = low + next_random(&m->random) % longest;
    return (mmb_range){value_at(m, low), value_at(m, high < m->size ? high : m->size - 1)};
}

static void check_membership(const model *m, mmb_set *set)
{
    int64_t *values = calloc(m->size, sizeof *values);
    mmb_answer *answers = malloc(m->size);
    cr_assert(values && answers);
    for (uint64_t i = 0; i < m->size; i++)
        values[i] = value_at(m, i);
    ASSERT_OK(mmb_has_ints(set, values, m->size, answers, &last_error));
    for (uint64_t i = 0; i < m->size; i++) {
        if (answers[i] != (m->tallies[i] > 0) ||
            (i % 97 == 0 && has_int(set, values[i]) != answers[i]))
            cr_assert_fail("wrong answer for %" PRId64, values[i]);
    }
    ASSERT_OK(mmb_tally_of(set, values, m->size, answers, &last_error));
    cr_assert(memcmp(answers, m->tallies, m->size) == 0, "a tally is wrong");
    free(values);
    free(answers);

    const int64_t far[] = {
        INT64_MIN, -1, 0, INT64_MAX, m->first ^ INT64_MIN, m->first ^ (1L << 32)};
    for (size_t i = 0; i < COUNT_OF(far); i++)
        cr_assert_eq(has_int(set, far[i]), model_has(m, far[i]), "for %" PRId64, far[i]);
}

static uint64_t model_count(const model *m, mmb_range range)
{
    uint64_t count = 0;
    for (uint64_t i = 0; i < m->size; i++)
        count += m->tallies[i] > 0 && value_at(m, i) >= range.low && value_at(m, i) <= range.high;
    return count;
}

/* Ascending members of the range, as many as the model has there, can only be the right ones. */
static void check_list(const model *m, mmb_set *set, mmb_range range, size_t capacity,
                       uint64_t expected)
{
    int64_t *values = calloc(capacity, sizeof *values);
    cr_assert_not_null(values);
    mmb_range remaining = range;
    uint64_t total = 0;
    int64_t previous = 0;
    for (size_t count = 1; count > 0;) {
        ASSERT_OK(mmb_list(set, &remaining, values, capacity, &count, &last_error));
        for (size_t i = 0; i < count; previous = values[i++], total++) {
            if (!model_has(m, values[i]) || values[i] < range.low || values[i] > range.high ||
                (total > 0 && values[i] <= previous))
                cr_assert_fail("%" PRId64 " is out of place", values[i]);
        }
    }
    cr_assert_eq(total, expected);
    free(values);
}

static bool is_whole_run(const model *m, mmb_range run, mmb_range within)
{
    return run.low >= within.low && run.low <= run.high && run.high <= within.high &&
           (run.low == within.low || !model_has(m, run.low - 1)) &&
           (run.high == within.high || !model_has(m, run.high + 1));
}

static void check_runs(const model *m, mmb_set *set, mmb_range range, size_t capacity,
                       uint64_t expected)
{
    mmb_range *runs = calloc(capacity, sizeof *runs);
    cr_assert_not_null(runs);
    mmb_range remaining = range;
    uint64_t total = 0;
    int64_t previous = 0;
    for (size_t count = 1; count > 0;) {
        ASSERT_OK(mmb_list_ranges(set, &remaining, runs, capacity, &count, &last_error));
        for (size_t i = 0; i < count; previous = runs[i++].high) {
            bool right = is_whole_run(m, runs[i], range) && (total == 0 || runs[i].low > previous);
            for (int64_t step = 0; right && step <= runs[i].high - runs[i].low; step++, total++)
                right = model_has(m, runs[i].low + step);
            cr_assert(right, "wrong run %" PRId64 "-%" PRId64, runs[i].low, runs[i].high);
        }
    }
    cr_assert_eq(total, expected);
    free(runs);
}

static void check_range(const model *m, mmb_set *set, mmb_range range, size_t capacity)
{
    uint64_t expected = model_count(m, range);
    uint64_t count = 0;
    ASSERT_OK(mmb_count_range(set, range, &count, &last_error));
    cr_assert_eq(count, expected, "from %" PRId64 " to %" PRId64, range.low, range.high);
    check_list(m, set, range, capacity, expected);
    check_runs(m, set, range, capacity, expected);
}

static uint64_t next_with_tally(const model *m, uint64_t position, unsigned least, unsigned most)
{
    while (position < m->size && (m->tallies[position] < least || m->tallies[position] > most))
        position++;
    return position;
}

static void check_list_by_tally(model *m, mmb_set *set, unsigned least, unsigned most)
{
    int64_t values[100];
    const size_t capacity = 1 + next_random(&m->random) % COUNT_OF(values);
    mmb_range remaining = next_random(&m->random) & 1
                              ? random_range(m, m->size)
                              : (mmb_range){m->first, value_at(m, m->size - 1)};
    const uint64_t last = (uint64_t)(remaining.high - m->first);
    uint64_t next = next_with_tally(m, (uint64_t)(remaining.low - m->first), least, most);
    for (size_t count = 1; count > 0;) {
        ASSERT_OK(
            mmb_list_by_tally(set, least, most, &remaining, values, capacity, &count, &last_error));
        for (size_t i = 0; i < count; i++) {
            if (next > last || values[i] != value_at(m, next))
                cr_assert_fail("%" PRId64 " is out of place in tallies %u to %u", values[i], least,
                               most);
            next = next_with_tally(m, next + 1, least, most);
        }
    }
    cr_assert_gt(next, last, "the list of tallies %u to %u ends early", least, most);
}

static void check_tallies(model *m, mmb_set *set)
{
    for (unsigned least = 1; least <= MMB_TALLY_MORE; least++) {
        for (unsigned most = least; most <= MMB_TALLY_MORE; most++)
            check_list_by_tally(m, set, least, most);
    }
    uint64_t saturated = 0;
    for (uint64_t i = 0; i < m->size; i++)
        saturated += m->tallies[i] == MMB_TALLY_MORE;
    cr_assert_eq(count_saturated(set), saturated);
}

void check_model(model *m, mmb_set *set)
{
    const mmb_range all = MMB_ALL_VALUES;
    check_membership(m, set);
    cr_assert_eq(count_members(set), model_count(m, all));
    check_range(m, set, all, 1000);
    check_range(m, set, (mmb_range){1, 0}, 1);
    for (size_t capacity = 1; capacity < 300; capacity = capacity * 2 + 1)
        check_range(m, set, random_range(m, m->size), capacity);
    check_tallies(m, set);
}
