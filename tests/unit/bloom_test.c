/* How filters are sized, and whether they keep their error rate. */
#include "support.h"

#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

SCRATCH_SUITE(bloom);

enum {
    BATCH = 1000
};

/* An endless supply of distinct keys: random bytes, or "key-1", "key-2" and so on. */
typedef struct key_stream {
    bool sequential;
    uint64_t state;
    char bytes[BATCH][24];
    mmb_key keys[BATCH];
} key_stream;

/* snprintf would take most of the tests' time. */
static mmb_key numbered_key(char *end, uint64_t number)
{
    char *start = end;
    for (; number > 0; number /= 10)
        *--start = (char)('0' + number % 10);
    for (int i = 3; i >= 0; i--)
        *--start = "key-"[i];
    return (mmb_key){start, (size_t)(end - start)};
}

static size_t next_keys(key_stream *stream, uint64_t *wanted)
{
    size_t count = *wanted < BATCH ? *wanted : BATCH;
    for (size_t i = 0; i < count; i++) {
        char *bytes = stream->bytes[i];
        if (stream->sequential) {
            stream->keys[i] = numbered_key(bytes + sizeof stream->bytes[i], ++stream->state);
        } else {
            uint64_t random = next_random(&stream->state);
            memcpy(bytes, &random, sizeof random);
            stream->keys[i] = (mmb_key){bytes, sizeof random};
        }
    }
    *wanted -= count;
    return count;
}

static mmb_set *build_filter(uint64_t capacity, double fpr, bool sequential, uint64_t keys)
{
    key_stream stream = {.sequential = sequential};
    mmb_builder *builder = start_build("set", bloom_params(MMB_KEYS_BYTES, capacity, fpr), NULL);
    for (size_t count; (count = next_keys(&stream, &keys)) > 0;)
        ASSERT_OK(mmb_build_add_many(builder, stream.keys, count, &last_error));
    finish_build(builder);
    return open_set("set");
}

static uint64_t count_passing(mmb_set *set, key_stream *stream, uint64_t keys)
{
    uint64_t passing = 0;
    mmb_answer answers[BATCH];
    for (size_t count; (count = next_keys(stream, &keys)) > 0;) {
        ASSERT_OK(mmb_has_many(set, stream->keys, count, answers, &last_error));
        for (size_t i = 0; i < count; i++)
            passing += answers[i];
    }
    return passing;
}

/* Allows 1.1 times the target, plus three standard deviations of sampling error. */
static void check_rate(uint64_t capacity, double fpr, bool sequential, uint64_t keys)
{
    mmb_set *set = build_filter(capacity, fpr, sequential, keys);
    key_stream stream = {.sequential = sequential};
    cr_assert_eq(count_passing(set, &stream, keys), keys, "a key was lost");

    double queries = fmin(2000 / fpr, 3e7);
    double allowed = 1.1 * fpr * queries;
    uint64_t wrong = count_passing(set, &stream, (uint64_t)queries);
    cr_expect_leq((double)wrong, allowed + 3 * sqrt(allowed),
                  "%" PRIu64 " keys at %g: %" PRIu64 " false positives in %g", keys, fpr, wrong,
                  queries);
    close_set(set);
}

static mmb_info plan(uint64_t capacity, double fpr)
{
    const mmb_params params = bloom_params(MMB_KEYS_BYTES, capacity, fpr);
    mmb_info info = MMB_INFO_INIT;
    ASSERT_OK(mmb_plan(&params, &info, &last_error));
    return info;
}

/* The largest capacity whose filter has exactly this many bits. */
static uint64_t capacity_for_bits(uint64_t bits, double fpr)
{
    uint64_t fits = 1;
    for (uint64_t step = bits; step > 0; step /= 2) {
        while (plan(fits + step, fpr).bits <= bits)
            fits += step;
    }
    cr_assert_eq(plan(fits, fpr).bits, bits);
    return fits;
}

static const double rates[] = {1e-2, 1e-3, 1e-4, 1e-5, 1e-6};

Test(bloom, random_keys_meet_the_error_rate)
{
    for (size_t i = 0; i < COUNT_OF(rates); i++)
        check_rate(200000, rates[i], false, 200000);
}

Test(bloom, sequential_keys_meet_the_error_rate)
{
    for (size_t i = 0; i < COUNT_OF(rates); i++)
        check_rate(200000, rates[i], true, 200000);
}

Test(bloom, self_sized_filters_meet_the_error_rate)
{
    const uint64_t sizes[] = {5, 100, 1000, 2100, 5000, 120430};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        check_rate(0, 1e-3, true, sizes[i]);
}

Test(bloom, line_counts_that_are_powers_of_two_meet_the_error_rate)
{
    for (uint64_t lines = 64; lines <= 65536; lines *= 32) {
        uint64_t capacity = capacity_for_bits(lines * 512, 1e-3);
        check_rate(capacity, 1e-3, true, capacity);
    }
}

Test(bloom, sizes_follow_the_layouts_formula)
{
    static const struct {
        double fpr;
        double bits_per_key;
        uint32_t hash_count;
    } sizes[] = {
        {1e-2, 10.1, 8}, {1e-3, 15.7, 8}, {1e-4, 20.2, 16}, {1e-6, 30.3, 24}, {1e-9, 45.4, 32}};
    const double capacity = 1e6;
    const double room = capacity + 3 * sqrt(capacity);
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        mmb_info info = plan((uint64_t)capacity, sizes[i].fpr);
        cr_expect_float_eq((double)info.bits / room, sizes[i].bits_per_key, 0.1,
                           "%g bits a key at %g", (double)info.bits / room, sizes[i].fpr);
        cr_expect_eq(info.hash_count, sizes[i].hash_count, "%u hashes at %g", info.hash_count,
                     sizes[i].fpr);
        cr_expect_eq(info.seed_count, 1 + info.hash_count / 8);
    }
    cr_expect_eq(plan(1, 0.4).bits, 4096 * 8);
}

Test(bloom, self_sizing_counts_a_repeated_key_once)
{
    enum {
        KEYS = 100000
    };
    int64_t *values = random_ints(1, KEYS);
    mmb_builder *builder = start_build("set", bloom_params(MMB_KEYS_INT, 0, 0), NULL);
    for (int round = 0; round < 10; round++)
        ASSERT_OK(mmb_build_add_ints(builder, values, KEYS, &last_error));
    finish_build(builder);

    mmb_set *set = open_set("set");
    mmb_params params = MMB_PARAMS_INIT;
    mmb_get_params(set, &params);
    cr_expect(params.capacity >= KEYS && params.capacity < KEYS + KEYS / 10, "%" PRIu64,
              params.capacity);
    cr_expect_float_eq((double)count_members(set), KEYS, KEYS * 0.02);
    cr_expect_leq(info_of(set).current_fpr, 1.1 * MMB_DEFAULT_FPR);

    build_ints("like", params, values, KEYS);
    cr_expect(same_bytes("set", "like"));
    close_set(set);
    free(values);
}

Test(bloom, too_many_keys_are_refused_and_repeats_are_not)
{
    enum {
        CAPACITY = 10000,
        TOO_MANY = 15000
    };
    int64_t *values = random_ints(2, TOO_MANY);
    const mmb_params params = bloom_params(MMB_KEYS_INT, CAPACITY, 0);

    mmb_builder *builder = start_build("set", params, NULL);
    ASSERT_OK(mmb_build_add_ints(builder, values, TOO_MANY, &last_error));
    ASSERT_STATUS(mmb_build_finish(builder, &last_error), MMB_ERR_FULL);
    assert_message_has("capacity");
    cr_expect_eq(count_entries("."), 0);

    builder = start_build("set", params, NULL);
    for (int round = 0; round < 20; round++)
        ASSERT_OK(mmb_build_add_ints(builder, values, CAPACITY, &last_error));
    finish_build(builder);
    free(values);
}

Test(bloom, a_filter_that_is_accepted_stays_near_twice_its_rate)
{
    const mmb_info planned = plan(100000, 1e-2);
    cr_assert_gt(planned.count_limit, 100000);
    const uint64_t keys = planned.count_limit * 99 / 100;
    mmb_set *set = build_filter(100000, 1e-2, false, keys);
    key_stream stream = {0};
    cr_assert_eq(count_passing(set, &stream, keys), keys);

    double measured = (double)count_passing(set, &stream, 1000000) / 1e6;
    cr_expect(measured > 1.6e-2 && measured < 2.1e-2, "%g", measured);
    cr_expect_float_eq(info_of(set).current_fpr, measured, measured / 10);
    close_set(set);
}

Test(bloom, the_seed_changes_the_hashes)
{
    mmb_params params = bloom_params(MMB_KEYS_TEXT, 10, 0);
    BUILD_TEXTS("default", params, "key");
    params.seed = UINT64_MAX;
    BUILD_TEXTS("seeded", params, "key");
    cr_expect_not(same_bytes("default", "seeded"));

    mmb_set *set = open_set("seeded");
    cr_expect(has_text(set, "key"));
    cr_expect_eq(info_of(set).seeds[0], UINT64_MAX);
    close_set(set);
}

static bool has_set_bit(const char *path, off_t from, off_t to)
{
    int fd = open(path, O_RDONLY);
    cr_assert_geq(fd, 0);
    static const char zeros[4096];
    char page[sizeof zeros];
    bool found = false;
    for (; !found && (from = lseek(fd, from, SEEK_DATA)) >= 0 && from < to;
         from += (off_t)sizeof page) {
        ssize_t size = pread(fd, page, sizeof page, from);
        found = size > 0 && memcmp(page, zeros, (size_t)size) != 0;
    }
    close(fd);
    return found;
}

static void check_huge_filter(uint64_t capacity)
{
    mmb_set *set = build_filter(capacity, 1e-3, true, 1);
    key_stream stream = {.sequential = true};
    cr_expect_eq(count_passing(set, &stream, 1), 1);
    cr_expect_eq(count_passing(set, &stream, 1000), 0);
    close_set(set);

    close_set(build_filter(capacity, 1e-3, true, 200));
    off_t part = (off_t)size_of_file("set") / 8;
    for (off_t i = 1; i < 8; i++)
        cr_expect(has_set_bit("set", i * part, (i + 1) * part), "eighth %ld is empty", i);
}

Test(bloom, a_filter_of_exactly_2_to_the_32_bits)
{
    check_huge_filter(capacity_for_bits(1UL << 32, 1e-3));
}

Test(bloom, a_filter_above_4_gib)
{
    check_huge_filter(capacity_for_bits(5UL << 33, 1e-3));
}

/* Once every chunk has been checked, single and batch queries take shorter paths. */
Test(bloom, answers_do_not_change_once_a_handle_is_warm)
{
    enum {
        KEYS = 3000
    };
    static char texts[KEYS][160];
    static mmb_key keys[KEYS];
    for (int i = 0; i < KEYS; i++) {
        snprintf(texts[i], sizeof texts[i], "%*.*d%s", i % 7 ? 0 : 150, i % 140, i,
                 i % 5 ? "" : " ");
        keys[i] = text_key(texts[i]);
    }
    for (int variant = 0; variant < 8; variant++) {
        mmb_params params = bloom_params(variant & 1 ? MMB_KEYS_TEXT : MMB_KEYS_BYTES, KEYS / 2,
                                         variant & 2 ? 0.1 : 1e-7);
        params.seed = variant & 4;
        remove("warm.mmb");
        mmb_builder *builder = start_build("warm.mmb", params, NULL);
        ASSERT_OK(mmb_build_add_many(builder, keys, KEYS / 2, &last_error));
        finish_build(builder);

        mmb_answer cold[KEYS];
        mmb_answer warm[KEYS];
        mmb_set *set = open_set("warm.mmb");
        ASSERT_OK(mmb_has_many(set, keys, KEYS, cold, &last_error));
        ASSERT_OK(mmb_has_many(set, keys, KEYS, warm, &last_error));
        cr_assert(!memchr(cold, MMB_NO, KEYS / 2) && memchr(cold, MMB_NO, KEYS));
        cr_assert(memcmp(cold, warm, KEYS) == 0);
        for (int i = 0; i < KEYS; i++)
            warm[i] = has_text(set, texts[i]);
        cr_assert(memcmp(cold, warm, KEYS) == 0);
        close_set(set);
    }
}
