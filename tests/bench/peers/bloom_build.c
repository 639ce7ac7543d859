/* Builds of one set of keys by each contender, from nothing to a filter that answers. Making the
 * keys is left out of the time. The output is as that of queries.c. */
#include "boost_bloom.h"
#include "key_shapes.h"

#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *path;
static uint64_t members;
static double fpr;
static uint64_t seed;
static const struct key_shape *shape;
static struct batch batches[2];
static mmb_answer answers[BATCH];

/* Each thread has a batch, and counts the time that it spends on making those. */
static double seconds_of_making[2];

static bool next_batch(unsigned thread, uint64_t first, uint64_t end)
{
    const double start = seconds_now();
    const bool made = make_run(&batches[thread], shape, first, end, seed);
    seconds_of_making[thread] += seconds_now() - start;
    return made;
}

static double seconds_since(double start, unsigned threads)
{
    const double making = (seconds_of_making[0] + seconds_of_making[1]) / threads;
    seconds_of_making[0] = seconds_of_making[1] = 0;
    return seconds_now() - start - making;
}

static void add_keys(mmb_builder *builder, unsigned thread, uint64_t first, uint64_t end)
{
    const struct batch *batch = &batches[thread];
    mmb_error error;
    for (; next_batch(thread, first, end); first += BATCH)
        check(mmb_build_add_many(builder, batch->keys, batch->view.count, &error), &error);
}

static void *add_second_half(void *builder)
{
    add_keys(builder, 1, members / 2, members);
    return NULL;
}

static const struct peer_keys *last_keys(void)
{
    make_run(&batches[0], shape, members > BATCH ? members - BATCH : 0, members, seed);
    return &batches[0].view;
}

static void report(const char *name, const char *measure, double seconds, size_t answered)
{
    if (memchr(answers, MMB_NO, answered))
        errx(2, "%s lost a key", name);
    printf("%s\t%s\t%g\n", name, measure, seconds / (double)members);
}

static void build_ours(unsigned threads)
{
    const mmb_params params = {sizeof params, .keys = shape->rule, .capacity = members, .fpr = fpr};
    const mmb_build_options options = {sizeof options, .threads = threads};
    mmb_builder *builder;
    mmb_error error;

    const double start = seconds_now();
    check(mmb_build_start(path, &params, &options, &builder, &error), &error);
    pthread_t helper;
    if (threads == 2 && pthread_create(&helper, NULL, add_second_half, builder) != 0)
        errx(2, "cannot start a thread");
    add_keys(builder, 0, 0, members / threads);
    if (threads == 2)
        pthread_join(helper, NULL);
    check(mmb_build_finish(builder, &error), &error);
    const double seconds = seconds_since(start, threads);

    mmb_set *set = open_set(path, 0);
    const struct peer_keys *keys = last_keys();
    check(mmb_has_many(set, keys->keys, keys->count, answers, &error), &error);
    close_set(set);
    struct stat file;
    if (stat(path, &file) != 0)
        err(2, "%s", path);
    printf("mmbits\tbits\t%g\n", 8 * (double)file.st_size / (double)members);
    unlink(path);
    report("mmbits", threads == 1 ? "one thread" : "two threads", seconds, keys->count);
}

static void build_boost(unsigned variant)
{
    const double start = seconds_now();
    struct boost_filter *filter = boost_new(variant, shape->preparation, members, fpr);
    for (uint64_t first = 0; next_batch(0, first, members); first += BATCH)
        boost_add_many(filter, &batches[0].view);
    const double seconds = seconds_since(start, 1);

    const struct peer_keys *keys = last_keys();
    boost_has_many(filter, keys, answers);
    report(boost_name(filter), "one thread", seconds, keys->count);
    printf("%s\tbits\t%g\n", boost_name(filter), (double)boost_bits(filter) / (double)members);
    boost_free(filter);
}

int main(int argc, char **argv)
{
    if (argc != 6)
        errx(2, "usage: bench_bloom_build FILE KEYS FPR ROUNDS SEED");
    path = argv[1];
    members = parse_number(argv[2]);
    fpr = strtod(argv[3], NULL);
    seed = parse_number(argv[5]);
    shape = shape_named("text");

    for (uint64_t round = parse_number(argv[4]); round > 0; round--) {
        build_ours(1);
        build_ours(2);
        for (unsigned variant = 0; variant < BOOST_VARIANTS; variant++)
            build_boost(variant);
    }
    return 0;
}
