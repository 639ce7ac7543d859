/* Bitmaps built at random must agree in every answer with the model. */
#include "model.h"

#include <stdlib.h>

SCRATCH_SUITE(bitmap_model);

static void add_range(model *m, mmb_builder *builder, mmb_range range)
{
    ASSERT_OK(mmb_build_add_range(builder, range, &last_error));
    for (int64_t i = range.low - m->first; i <= range.high - m->first; i++)
        m->tallies[i] = 1;
}

static void fill(model *m, mmb_builder *builder)
{
    for (uint64_t i = 0; i <= m->size / 100; i++) {
        uint64_t position = random_position(m);
        int64_t value = value_at(m, position);
        ASSERT_OK(mmb_build_add_ints(builder, &value, 1, &last_error));
        m->tallies[position] = 1;
    }
    for (uint64_t i = 0; i < m->size / 2000; i++)
        add_range(m, builder, random_range(m, 200));
    add_range(m, builder, random_range(m, m->size / 2 + 1));
}

static void check_window(int64_t base, uint64_t span, int64_t first, uint64_t size)
{
    model m = new_model(first, size, span ^ (uint64_t)first);
    mmb_builder *builder = start_build("set", bitmap_params(base, span), NULL);
    fill(&m, builder);
    finish_build(builder);

    mmb_set *set = open_set("set");
    check_model(&m, set);
    assert_verifies(set);
    close_set(set);
    free(m.tallies);
}

static void check_span(int64_t base, uint64_t span)
{
    check_window(base, span, base, span);
}

Test(bitmap_model, small_spans)
{
    const uint64_t spans[] = {1, 2, 63, 64, 65, 511, 513, 1000, 32767, 32769};
    for (size_t i = 0; i < COUNT_OF(spans); i++) {
        check_span(0, spans[i]);
        check_span(-37, spans[i]);
    }
}

Test(bitmap_model, spans_of_several_chunks)
{
    check_span(1, CHUNK_BITS);
    check_span(-700001, 3 * CHUNK_BITS + 5);
}

Test(bitmap_model, spans_at_the_ends_of_int64)
{
    check_span(INT64_MIN, 100003);
    check_span(INT64_MAX - 100002, 100003);
    check_span(INT64_MAX, 1);
}

Test(bitmap_model, the_top_of_the_default_span)
{
    check_window(0, 0, (int64_t)UINT32_MAX - 599999, 600000);
}

Test(bitmap_model, the_largest_span)
{
    check_window(-(1L << 39), MMB_MAX_SPAN, -300000, 600000);
    check_window(0, MMB_MAX_SPAN, (int64_t)MMB_MAX_SPAN - 100000, 100000);
}
