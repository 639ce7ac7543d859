/* A static filter's build keeps to its memory, whatever its input. */
#include "static_support.h"

#include <sys/resource.h>

SCRATCH_SUITE(static_memory);

enum {
    BATCH = 1000
};

/* A sanitizer's own memory would count too. */
#if defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define IS_SANITIZED
#endif
#elif defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define IS_SANITIZED
#endif

static uint64_t peak_memory(void)
{
    struct rusage usage;
    cr_assert_eq(getrusage(RUSAGE_SELF, &usage), 0);
    return (uint64_t)usage.ru_maxrss * 1024;
}

/* Of the integers below `distinct`, in turn until `count` have been added. */
static void build_cycle(const char *path, mmb_build_options options, size_t count, size_t distinct)
{
    mmb_builder *builder = start_build(path, static_params(MMB_KEYS_INT, 32), &options);
    for (size_t at = 0; at < count; at += BATCH) {
        int64_t values[BATCH];
        for (size_t i = 0; i < BATCH; i++)
            values[i] = (int64_t)((at + i) % distinct);
        ASSERT_OK(mmb_build_add_ints(builder, values, BATCH, &last_error));
    }
    finish_build(builder);
}

static void check_budget(mmb_build_options options, size_t count, size_t distinct)
{
    const uint64_t before = peak_memory();
    build_cycle("set", options, count, distinct);
    const uint64_t used = peak_memory() - before;
#ifdef IS_SANITIZED
    (void)used;
#else
    cr_assert_leq(used, options.memory, "it took %zu KiB", (size_t)(used / 1024));
#endif
    build_cycle("plain", limited_to(0, 0), (distinct + BATCH - 1) / BATCH * BATCH, distinct);
    cr_assert(same_bytes("set", "plain"));
}

Test(static_memory, a_filter_as_large_as_the_memory)
{
    check_budget(limited_to(MMB_MIN_MEMORY, 1), 4200000, 4200000);
}

Test(static_memory, several_threads)
{
    check_budget(limited_to(2 * MMB_MIN_MEMORY, 2), 5000000, 1000000);
}

Test(static_memory, one_key_millions_of_times)
{
    check_budget(limited_to(MMB_MIN_MEMORY, 1), 6000000, 1);
}
