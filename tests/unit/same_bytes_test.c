/* The same keys and parameters give the same file, however the build goes about it. */
#include "static_support.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>

SCRATCH_SUITE(same_bytes);

/* At four bytes a key, these still overflow the smallest memory budget. */
enum {
    MANY = 4500000,
    FEEDERS = 3
};

typedef struct feeder {
    mmb_builder *builder;
    const int64_t *values;
    size_t count;
    size_t batch;
    mmb_status status;
} feeder;

static void *feed(void *argument)
{
    feeder *f = argument;
    for (size_t done = 0; done < f->count && f->status == MMB_OK; done += f->batch) {
        size_t size = f->count - done < f->batch ? f->count - done : f->batch;
        f->status = mmb_build_add_ints(f->builder, f->values + done, size, NULL);
    }
    return NULL;
}

/* The threads' batches differ in size. Their shares overlap, unless the kind counts repeats. */
static void feed_from_threads(mmb_builder *builder, mmb_kind kind, const int64_t *values,
                              size_t count)
{
    const size_t batches[FEEDERS] = {7, 1000, 100003};
    const size_t overlap = kind == MMB_BLOOM || kind == MMB_BITMAP || kind == MMB_STATIC;
    feeder feeders[FEEDERS];
    pthread_t threads[FEEDERS];
    for (size_t i = 0; i < FEEDERS; i++) {
        size_t first = i * count / (FEEDERS + overlap);
        size_t end = (i + 1 + overlap) * count / (FEEDERS + overlap);
        feeders[i] = (feeder){builder, values + first, end - first, batches[i], MMB_OK};
        cr_assert_eq(pthread_create(&threads[i], NULL, feed, &feeders[i]), 0);
    }
    for (size_t i = 0; i < FEEDERS; i++) {
        pthread_join(threads[i], NULL);
        ASSERT_OK(feeders[i].status);
    }
}

static void reverse(int64_t *values, size_t count)
{
    for (size_t i = 0; i < count / 2; i++) {
        int64_t value = values[i];
        values[i] = values[count - 1 - i];
        values[count - 1 - i] = value;
    }
}

static mmb_builder *start_other(mmb_params params, uint64_t memory, uint64_t threads)
{
    mmb_build_options options = limited_to(memory, threads);
    options.temp_dir = "spill";
    return start_build("other", params, &options);
}

static void finish_other(mmb_builder *builder, const char *difference)
{
    finish_build(builder);
    cr_expect(same_bytes("plain", "other"), "the bytes change with %s", difference);
    cr_expect_eq(count_entries("spill"), 0);
}

/* Two writers, with batches of many sizes. */
static void check_live_agrees(const int64_t *values, size_t count)
{
    mmb_params params = MMB_PARAMS_INIT;
    mmb_set *plain = open_set("plain");
    mmb_get_params(plain, &params);
    close_set(plain);

    mmb_set *writers[] = {start_live("live", params), open_with("live", MMB_OPEN_WRITE)};
    for (size_t done = 0, turn = 0, size = 1; done < count; done += size, turn++) {
        size = size + size / 2 + 1 < count - done ? size + size / 2 + 1 : count - done;
        ASSERT_OK(mmb_add_ints(writers[turn % 2], values + done, size, &last_error));
    }
    close_set(writers[0]);
    close_set(writers[1]);
    cr_expect(same_bytes("plain", "live"), "the bytes change with adding in place");
}

/* Only the bits in `mask` vary between the values. */
static void check_builds_agree(mmb_params params, size_t count, int64_t mask)
{
    cr_assert_eq(mkdir("spill", 0700), 0);
    int64_t *values = random_ints(count, count);
    for (size_t i = 0; i < count; i++)
        values[i] &= mask;
    build_ints("plain", params, values, count);
    mmb_set *set = open_set("plain");
    cr_assert_eq(count_found(set, values, count), count);
    assert_verifies(set);
    close_set(set);

    reverse(values, count);
    if (mmb_kind_has(params.kind, MMB_TRAIT_ADDS))
        check_live_agrees(values, count);
    mmb_builder *builder = start_other(params, MMB_MIN_MEMORY, 1);
    ASSERT_OK(mmb_build_add_ints(builder, values, count, &last_error));
    finish_other(builder, "the order, on one thread in little memory");

    builder = start_other(params, 0, 5);
    feed_from_threads(builder, params.kind, values, count);
    finish_other(builder, "threads");

    builder = start_other(params, MMB_MIN_MEMORY, 5);
    feed_from_threads(builder, params.kind, values, count);
    finish_other(builder, "threads in little memory");
    free(values);
}

Test(same_bytes, a_small_self_sized_filter)
{
    check_builds_agree(bloom_params(MMB_KEYS_INT, 0, 1e-2), 3000, -1);
}

Test(same_bytes, a_self_sized_filter_whose_hashes_spill)
{
    check_builds_agree(bloom_params(MMB_KEYS_INT, 0, 1e-4), MANY, -1);
}

Test(same_bytes, a_self_sized_filter_of_few_keys_often_repeated)
{
    check_builds_agree(bloom_params(MMB_KEYS_INT, 0, 0), MANY, 1);
}

Test(same_bytes, a_filter_that_fits_in_memory)
{
    check_builds_agree(bloom_params(MMB_KEYS_INT, 300000, 1e-6), 300000, -1);
}

Test(same_bytes, a_filter_larger_than_memory)
{
    check_builds_agree(bloom_params(MMB_KEYS_INT, 12000000, 1e-3), MANY, -1);
}

Test(same_bytes, a_static_filter_of_one_shard)
{
    check_builds_agree(static_params(MMB_KEYS_INT, 7), 3000, -1);
}

Test(same_bytes, a_static_filter_whose_hashes_spill)
{
    check_builds_agree(static_params(MMB_KEYS_INT, 17), MANY / 2, -1);
}

/* Its hashes are counted in more ranges than it has shards. */
Test(same_bytes, a_static_filter_of_keys_often_repeated)
{
    check_builds_agree(static_params(MMB_KEYS_INT, 32), MANY / 2, 0x7fff);
}

Test(same_bytes, a_bitmap_larger_than_memory)
{
    check_builds_agree(bitmap_params(0, 0), MANY, (1 << 28) - 1);
}

Test(same_bytes, a_bitmap_of_far_apart_clusters)
{
    check_builds_agree(bitmap_params(-5, 0), MANY, 0x200fffff);
}

Test(same_bytes, a_small_self_sized_counting_filter)
{
    check_builds_agree(with_counters(bloom_params(MMB_KEYS_INT, 0, 1e-2)), 3000, 1023);
}

Test(same_bytes, a_self_sized_counting_filter_whose_hashes_spill)
{
    check_builds_agree(with_counters(bloom_params(MMB_KEYS_INT, 0, 1e-4)), MANY, (1 << 21) - 1);
}

Test(same_bytes, a_self_sized_counting_filter_of_few_keys_often_repeated)
{
    check_builds_agree(with_counters(bloom_params(MMB_KEYS_INT, 0, 0)), MANY, 1);
}

/* With so few lines, two probes of one key often pick the same. */
Test(same_bytes, a_tiny_counting_filter_of_many_probes)
{
    check_builds_agree(with_counters(bloom_params(MMB_KEYS_INT, 500, 1e-12)), 500, -1);
}

Test(same_bytes, a_counting_filter_larger_than_memory)
{
    check_builds_agree(with_counters(bloom_params(MMB_KEYS_INT, MANY, 1e-3)), MANY, -1);
}

Test(same_bytes, a_crowded_tally_of_an_odd_span)
{
    check_builds_agree(with_counters(bitmap_params(-5, 4103)), 8000, 4095);
}

Test(same_bytes, a_tally_larger_than_memory)
{
    check_builds_agree(with_counters(bitmap_params(0, 0)), MANY, (1 << 27) - 1);
}

Test(same_bytes, a_tally_of_far_apart_clusters)
{
    check_builds_agree(with_counters(bitmap_params(-5, 0)), MANY, 0x200fffff);
}
