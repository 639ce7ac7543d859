/* The conventions of the API: defaults, refused parameters, struct sizes and shared handles. */
#include "support.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

SCRATCH_SUITE(api);

static mmb_params params_of(const char *path)
{
    mmb_set *set = open_set(path);
    mmb_params params = MMB_PARAMS_INIT;
    mmb_get_params(set, &params);
    close_set(set);
    return params;
}

static mmb_status try_start(const void *params, const void *options)
{
    mmb_builder *builder = NULL;
    mmb_status status = mmb_build_start("new", params, options, &builder, &last_error);
    cr_expect_eq(builder != NULL, status == MMB_OK);
    mmb_build_cancel(builder);
    return status;
}

static mmb_status try_open(const char *path, const void *options)
{
    mmb_set *set = NULL;
    mmb_status status = mmb_open(path, options, &set, &last_error);
    cr_expect_eq(set != NULL, status == MMB_OK);
    close_set(set);
    return status;
}

Test(api, zero_means_the_default)
{
    BUILD_TEXTS("filter", (mmb_params)MMB_PARAMS_INIT, "key");
    mmb_params filter = params_of("filter");
    cr_expect(filter.kind == MMB_BLOOM && filter.keys == MMB_KEYS_TEXT);
    cr_expect(filter.fpr == MMB_DEFAULT_FPR && filter.capacity > 0);

    BUILD_TEXTS("bitmap", bitmap_params(0, 0), "1");
    mmb_params bitmap = params_of("bitmap");
    cr_expect(bitmap.kind == MMB_BITMAP && bitmap.keys == MMB_KEYS_INT);
    cr_expect(bitmap.base == 0 && bitmap.span == 1UL << 32);
    BUILD_TEXTS("like", bitmap, "1");
    cr_expect(same_bytes("bitmap", "like"));
}

Test(api, impossible_parameters_are_refused)
{
    const mmb_params refused[] = {
        {.kind = (mmb_kind)99},
        {.keys = (mmb_key_rule)99},
        {.keys = MMB_KEYS_BYTES, .ignore_case = 1},
        {.fpr = 0.5},
        {.fpr = 1},
        {.fpr = -1},
        {.fpr = NAN},
        {.fpr = INFINITY},
        {.capacity = UINT64_MAX},
        {.capacity = 1000000000, .fpr = 1e-10}, /* Hashes of 64 bits collide too often. */
        {.span = 10},
        {.base = 10},
        {.kind = MMB_BITMAP, .keys = MMB_KEYS_TEXT},
        {.kind = MMB_BITMAP, .keys = MMB_KEYS_HEX},
        {.kind = MMB_BITMAP, .capacity = 10},
        {.kind = MMB_BITMAP, .fpr = 0.1},
        {.kind = MMB_BITMAP, .seed = 1},
        {.kind = MMB_BITMAP, .span = MMB_MAX_SPAN + 1},
        {.kind = MMB_BITMAP, .base = INT64_MAX, .span = 2},
        {.kind = MMB_COUNTING, .capacity = 10, .span = 10},
        {.kind = MMB_TALLY, .keys = MMB_KEYS_TEXT},
        {.kind = MMB_TALLY, .capacity = 10},
        {.kind = MMB_TALLY, .span = MMB_MAX_SPAN + 1},
        {.kind = MMB_GROWING, .span = 10},
        {.kind = MMB_GROWING, .keys = MMB_KEYS_DOMAIN},
        {.kind = MMB_GROWING, .fpr = 1e-19},
        {.kind = MMB_GROWING, .capacity = (uint64_t)1 << 40},
        {.kind = MMB_GROWING, .window_milliseconds = 1000},
        {.kind = MMB_BLOOM, .capacity = 10, .window_milliseconds = 1000},
        {.kind = MMB_BITMAP, .window_milliseconds = 1000},
        {.kind = MMB_EXACT, .window_milliseconds = 1000},
        {.kind = MMB_STATIC, .capacity = 10},
        {.kind = MMB_STATIC, .span = 10},
        {.kind = MMB_STATIC, .keys = MMB_KEYS_DOMAIN},
        {.kind = MMB_STATIC, .window_milliseconds = 1000},
        {.kind = MMB_STATIC, .fpr = 0.5},
        {.kind = MMB_STATIC, .fpr = 0x1.fffffp-33},
        {.kind = MMB_STATIC, .fpr = -1},
        {.kind = MMB_STATIC, .fpr = NAN},
        {.kind = MMB_WINDOW},
        {.window_milliseconds = MMB_MIN_WINDOW_MILLISECONDS - 1},
        {.window_milliseconds = MMB_MAX_WINDOW_MILLISECONDS + 1},
        {.window_milliseconds = UINT64_MAX},
    };
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        mmb_params params = refused[i];
        params.struct_size = sizeof params;
        mmb_info info = MMB_INFO_INIT;
        cr_expect_eq(try_start(&params, NULL), MMB_ERR_ARGUMENT, "case %zu builds", i);
        cr_expect_eq(mmb_plan(&params, &info, NULL), MMB_ERR_ARGUMENT, "case %zu plans", i);
        cr_expect_eq(mmb_create("new", &params, NULL), MMB_ERR_ARGUMENT, "case %zu creates", i);
    }
    cr_expect_eq(count_entries("."), 0);
}

Test(api, unknown_flags_and_too_little_memory_are_refused)
{
    const mmb_params params = MMB_PARAMS_INIT;
    mmb_build_options build = MMB_BUILD_OPTIONS_INIT;
    build.memory = MMB_MIN_MEMORY - 1;
    cr_expect_neq(try_start(&params, &build), MMB_OK);
    assert_message_has("memory");
    build.memory = 0;
    build.flags = 1u << 31;
    ASSERT_STATUS(try_start(&params, &build), MMB_ERR_ARGUMENT);

    BUILD_TEXTS("set", params, "key");
    mmb_open_options options = MMB_OPEN_OPTIONS_INIT;
    options.flags = MMB_OPEN_BULK;
    ASSERT_OK(try_open("set", &options));
    options.flags = 1u << 31;
    ASSERT_STATUS(try_open("set", &options), MMB_ERR_ARGUMENT);
}

Test(api, a_plan_describes_the_file_that_a_build_makes)
{
    mmb_params params = bloom_params(MMB_KEYS_TEXT, 0, 1e-4);
    mmb_info planned = MMB_INFO_INIT;
    ASSERT_STATUS(mmb_plan(&params, &planned, &last_error), MMB_ERR_ARGUMENT);
    params.capacity = 100000;
    ASSERT_OK(mmb_plan(&params, &planned, &last_error));

    BUILD_TEXTS("set", params, "key");
    mmb_set *set = open_set("set");
    mmb_info built = info_of(set);
    cr_expect(built.bits == planned.bits && built.hash_count == planned.hash_count);
    cr_expect(built.file_size <= planned.file_size && built.state == MMB_SEALED);
    cr_expect_eq(built.bits_set_limit, planned.bits_set_limit);
    cr_expect_eq(built.bits_set, built.hash_count);
    cr_expect_arr_eq(built.seeds, planned.seeds, sizeof built.seeds);
    close_set(set);
}

Test(api, a_newer_callers_extra_fields_must_be_zero)
{
    struct {
        mmb_params known;
        uint64_t extra;
    } params = {{.struct_size = sizeof params}, 0};
    struct {
        mmb_build_options known;
        uint64_t extra;
    } build = {{.struct_size = sizeof build}, 0};
    struct {
        mmb_open_options known;
        uint64_t extra;
    } opening = {{.struct_size = sizeof opening}, 0};

    BUILD_TEXTS("set", bitmap_params(0, 0), "1");
    ASSERT_OK(try_start(&params, &build));
    ASSERT_OK(try_open("set", &opening));
    params.extra = build.extra = opening.extra = 1UL << 63;
    ASSERT_STATUS(try_start(&params, NULL), MMB_ERR_ARGUMENT);
    params.extra = 0;
    ASSERT_STATUS(try_start(&params, &build), MMB_ERR_ARGUMENT);
    ASSERT_STATUS(try_open("set", &opening), MMB_ERR_ARGUMENT);
}

Test(api, an_older_callers_missing_fields_are_not_read)
{
    mmb_params params = bitmap_params(0, UINT64_MAX);
    params.struct_size = offsetof(mmb_params, span);
    BUILD_TEXTS("set", params, "1");
    cr_expect_eq(params_of("set").span, 1UL << 32);

    params.struct_size = 0;
    ASSERT_STATUS(try_start(&params, NULL), MMB_ERR_ARGUMENT);
}

Test(api, an_error_is_written_only_on_failure)
{
    BUILD_TEXTS("set", bitmap_params(0, 0), "1");
    ASSERT_STATUS(try_open("absent", NULL), MMB_ERR_SYSTEM);
    ASSERT_OK(try_open("set", NULL));
    cr_expect(last_error.status == MMB_ERR_SYSTEM && last_error.system_error == ENOENT);
    assert_message_has("absent");
}

Test(api, only_a_set_opens)
{
    write_text_file("text", "Not a set, but longer than its magic.\n");
    ASSERT_STATUS(try_open("text", NULL), MMB_ERR_FOREIGN);
    /* Opening a pipe must not wait for a writer. */
    cr_assert_eq(mkfifo("pipe", 0600), 0);
    cr_expect_neq(try_open("pipe", NULL), MMB_OK);
    cr_expect_neq(try_open(".", NULL), MMB_OK);
}

Test(api, names)
{
    cr_expect_str_eq(mmb_kind_name(MMB_BITMAP), "bitmap");
    cr_expect_str_eq(mmb_kind_name(MMB_COUNTING), "counting");
    cr_expect_str_eq(mmb_kind_name(MMB_TALLY), "tally");
    cr_expect_str_eq(mmb_kind_name(MMB_GROWING), "growing");
    cr_expect_str_eq(mmb_kind_name(MMB_WINDOW), "window");
    cr_expect_str_eq(mmb_kind_name(MMB_STATIC), "static");
    cr_expect_str_eq(mmb_key_rule_name(MMB_KEYS_HEX), "hex");
    cr_expect_str_eq(mmb_key_rule_name(MMB_KEYS_UINT), "uint");
    cr_expect_str_eq(mmb_key_rule_name(MMB_KEYS_HOST), "host");
    cr_expect_str_eq(mmb_state_name(MMB_ABANDONED), "abandoned");
    cr_expect_null(mmb_kind_name(MMB_KIND_DEFAULT));
    cr_expect_null(mmb_kind_name((mmb_kind)99));
    cr_expect_null(mmb_key_rule_name((mmb_key_rule)-1));
    cr_expect_null(mmb_state_name((mmb_state)99));
}

enum {
    SHARED_KEYS = 200000,
    READERS = 4
};

typedef struct reader {
    mmb_set *set;
    const int64_t *values;
    mmb_status status;
    mmb_answer answers[SHARED_KEYS];
} reader;

static void *read_all(void *argument)
{
    reader *r = argument;
    r->status = mmb_has_ints(r->set, r->values, SHARED_KEYS, r->answers, NULL);
    return NULL;
}

Test(api, threads_share_a_fresh_handle)
{
    int64_t *values = random_ints(3, SHARED_KEYS);
    build_ints("set", bloom_params(MMB_KEYS_INT, 5000000, 0), values, SHARED_KEYS);
    mmb_set *set = open_set("set");

    static reader readers[READERS];
    pthread_t threads[READERS];
    for (size_t i = 0; i < READERS; i++) {
        readers[i].set = set;
        readers[i].values = values;
        cr_assert_eq(pthread_create(&threads[i], NULL, read_all, &readers[i]), 0);
    }
    for (size_t i = 0; i < READERS; i++) {
        pthread_join(threads[i], NULL);
        ASSERT_OK(readers[i].status);
        cr_expect_null(memchr(readers[i].answers, MMB_NO, SHARED_KEYS));
    }
    close_set(set);
    free(values);
}
