/* Builds a bitmap of random 32-bit values, and asks it about others, half of them members. Both
 * contenders have one thread and the values in memory. The output is as that of queries.c. */
#include "../generate.h"

#include <roaring/roaring.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    BATCH = 4096,
    MOST_QUERIES = 10000000,
};

static const char *path;
static uint32_t *values;
static size_t value_count;
static uint32_t *queries;
static size_t query_count;

/* mmbits takes 64-bit values, and widening them is part of its time. */
static size_t widen(int64_t wide[BATCH], const uint32_t *narrow, size_t left)
{
    const size_t count = left < BATCH ? left : BATCH;
    for (size_t i = 0; i < count; i++)
        wide[i] = narrow[i];
    return count;
}

static void report(const char *name, const char *measure, double start, size_t count)
{
    printf("%s\t%s\t%g\n", name, measure, (seconds_now() - start) / (double)count);
}

static void run_ours(mmb_answer *answers, uint64_t *members)
{
    int64_t wide[BATCH];
    mmb_error error;
    mmb_builder *builder;
    mmb_params params = MMB_PARAMS_INIT;
    params.kind = MMB_BITMAP;
    mmb_build_options options = MMB_BUILD_OPTIONS_INIT;
    options.threads = 1;

    double start = seconds_now();
    check(mmb_build_start(path, &params, &options, &builder, &error), &error);
    for (size_t at = 0, count; (count = widen(wide, values + at, value_count - at)); at += count)
        check(mmb_build_add_ints(builder, wide, count, &error), &error);
    check(mmb_build_finish(builder, &error), &error);
    report("mmbits", "build", start, value_count);

    /* From the open, so checking each chunk for the first time is part of it. */
    start = seconds_now();
    mmb_set *set = open_set(path, MMB_OPEN_BULK);
    for (size_t at = 0, count; (count = widen(wide, queries + at, query_count - at)); at += count)
        check(mmb_has_ints(set, wide, count, answers + at, &error), &error);
    report("mmbits", "query", start, query_count);

    struct stat file;
    if (stat(path, &file) != 0)
        err(2, "%s", path);
    check(mmb_count(set, members, &error), &error);
    printf("mmbits\tbits\t%g\n", 8.0 * S_BLKSIZE * (double)file.st_blocks / (double)*members);
    close_set(set);
    unlink(path);
}

static void *allocate(size_t size)
{
    void *memory = malloc(size);
    if (!memory)
        err(2, "memory");
    return memset(memory, 1, size);
}

static int compare_values(const void *left, const void *right)
{
    const uint32_t a = *(const uint32_t *)left;
    const uint32_t b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

/* Values in random order take it several times as long as sorting them first does. */
static void run_roaring(mmb_answer *answers, uint64_t *members)
{
    uint32_t *sorted =
        memcpy(allocate(value_count * sizeof *values), values, value_count * sizeof *values);
    double start = seconds_now();
    qsort(sorted, value_count, sizeof *sorted, compare_values);
    roaring_bitmap_t *bitmap = roaring_bitmap_of_ptr(value_count, sorted);
    report("CRoaring", "build", start, value_count);
    free(sorted);

    roaring_bitmap_shrink_to_fit(bitmap);
    start = seconds_now();
    for (size_t i = 0; i < query_count; i++)
        answers[i] = roaring_bitmap_contains(bitmap, queries[i]);
    report("CRoaring", "query", start, query_count);

    *members = roaring_bitmap_get_cardinality(bitmap);
    printf("CRoaring\tbits\t%g\n",
           8.0 * (double)roaring_bitmap_portable_size_in_bytes(bitmap) / (double)*members);
    roaring_bitmap_free(bitmap);
}

int main(int argc, char **argv)
{
    if (argc != 5)
        errx(2, "usage: bench_roaring FILE VALUES ROUNDS SEED");
    path = argv[1];
    value_count = parse_number(argv[2]);
    query_count = value_count < MOST_QUERIES ? value_count : MOST_QUERIES;
    const uint64_t seed = parse_number(argv[4]);

    values = allocate(value_count * sizeof *values);
    queries = allocate(query_count * sizeof *queries);
    for (size_t i = 0; i < value_count; i++)
        values[i] = (uint32_t)(scatter64(i, seed) >> 32);
    for (size_t i = 0; i < query_count; i++)
        queries[i] = (uint32_t)(scatter64(scatter64(i, ~seed) % (2 * value_count), seed) >> 32);

    mmb_answer *ours = allocate(query_count);
    mmb_answer *theirs = allocate(query_count);
    for (uint64_t round = parse_number(argv[3]); round > 0; round--) {
        uint64_t our_members;
        uint64_t their_members;
        run_ours(ours, &our_members);
        run_roaring(theirs, &their_members);
        if (our_members != their_members || memcmp(ours, theirs, query_count) != 0)
            errx(2, "the bitmaps disagree");
    }
    free(ours);
    free(theirs);
    return 0;
}
