/* Intersects two exact sets, and two Roaring files of the same members, each on one thread. Of each
 * three paths, the last is for the result. The output is as that of queries.c, in seconds a job. */
#include "either_roaring.h"

#include <stdio.h>

static bool is_wide;
static bool prints;

static void report(const char *name, const char *measure, double start)
{
    const double seconds = seconds_now() - start;
    if (prints)
        printf("%s\t%s\t%g\n", name, measure, seconds);
}

static uint64_t run_ours(const char *const paths[3])
{
    mmb_build_options options = MMB_BUILD_OPTIONS_INIT;
    options.threads = 1;
    mmb_error error;
    uint64_t counts[3];

    double start = seconds_now();
    check(mmb_merge_counts(paths, 2, MMB_INTERSECTION, &options, counts, &error), &error);
    report("mmbits", "count", start);

    unlink(paths[2]);
    start = seconds_now();
    check(mmb_merge(paths[2], paths, 2, MMB_INTERSECTION, &options, &error), &error);
    report("mmbits", "write", start);
    return counts[2];
}

static uint64_t count_common(struct bitmap a, struct bitmap b)
{
    return is_wide ? roaring64_bitmap_and_cardinality(a.wide, b.wide)
                   : roaring_bitmap_and_cardinality(a.narrow, b.narrow);
}

static struct bitmap intersect(struct bitmap a, struct bitmap b)
{
    return is_wide ? (struct bitmap){.wide = roaring64_bitmap_and(a.wide, b.wide)}
                   : (struct bitmap){.narrow = roaring_bitmap_and(a.narrow, b.narrow)};
}

/* Freeing is left out of the time, since a command would just exit. */
static uint64_t run_roaring(const char *const paths[3])
{
    double start = seconds_now();
    struct bitmap a = load_bitmap(paths[0], is_wide);
    struct bitmap b = load_bitmap(paths[1], is_wide);
    const uint64_t count = count_common(a, b);
    report("CRoaring", "count", start);

    start = seconds_now();
    (void)count_common(a, b);
    report("CRoaring in memory", "count", start);
    start = seconds_now();
    struct bitmap result = intersect(a, b);
    report("CRoaring in memory", "write", start);
    free_bitmap(result);
    free_bitmap(a);
    free_bitmap(b);

    unlink(paths[2]);
    start = seconds_now();
    a = load_bitmap(paths[0], is_wide);
    b = load_bitmap(paths[1], is_wide);
    result = intersect(a, b);
    save_bitmap(result, paths[2]);
    report("CRoaring", "write", start);
    free_bitmap(result);
    free_bitmap(a);
    free_bitmap(b);
    return count;
}

int main(int argc, char **argv)
{
    if (argc != 9)
        errx(2, "usage: bench_intersect 32|64 ROUNDS SET SET SET ROARING ROARING ROARING");
    is_wide = parse_is_wide(argv[1]);
    const uint64_t rounds = parse_number(argv[2]);
    const char *const *paths = (const char *const *)argv + 3;
    for (uint64_t round = 0; round <= rounds; round++) {
        prints = round > 0;
        const uint64_t count = run_ours(paths);
        if (count != run_roaring(paths + 3))
            errx(2, "the counts disagree");
    }
    return 0;
}
