/* Builds of one set of keys by each contender, from nothing to a filter that answers. Making the
 * keys is part of every time. The output is as bloom_query's. */
#include "boost_bloom.h"
#include "numbered_keys.h"

#include <pthread.h>
#include <unistd.h>

static const char *path;
static uint64_t members;
static double fpr;
static uint64_t seed;
static struct batch batch;
static mmb_answer answers[BATCH];

static void *add_second_half(void *builder)
{
    add_keys(builder, members / 2, members, seed);
    return NULL;
}

static size_t set_last_keys(void)
{
    return set_keys(&batch, members > BATCH ? members - BATCH : 0, members);
}

static void report(const char *name, const char *measure, double seconds, size_t answered)
{
    if (memchr(answers, MMB_NO, answered))
        errx(2, "%s lost a key", name);
    printf("%s\t%s\t%g\n", name, measure, seconds / (double)members);
}

static void build_ours(unsigned threads)
{
    const double start = seconds_now();
    mmb_builder *builder = start_filter(path, members, fpr, threads);
    pthread_t helper;
    if (threads == 2 && pthread_create(&helper, NULL, add_second_half, builder) != 0)
        errx(2, "cannot start a thread");
    add_keys(builder, 0, members / threads, seed);
    if (threads == 2)
        pthread_join(helper, NULL);
    finish_build(builder);
    const double seconds = seconds_now() - start;

    mmb_set *set = open_set(path, 0);
    mmb_error error;
    const size_t count = set_last_keys();
    check(mmb_has_many(set, batch.keys, count, answers, &error), &error);
    close_set(set);
    unlink(path);
    report("mmbits", threads == 1 ? "one thread" : "two threads", seconds, count);
}

static void build_boost(unsigned variant)
{
    const double start = seconds_now();
    struct boost_filter *filter = boost_new(variant, members, fpr);
    for (uint64_t first = 0, count; (count = set_keys(&batch, first, members)) > 0; first += count)
        boost_add_many(filter, batch.keys, count);
    const double seconds = seconds_now() - start;

    const size_t count = set_last_keys();
    boost_has_many(filter, batch.keys, count, answers);
    report(boost_name(filter), "one thread", seconds, count);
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
    prepare_batch(&batch, seed);

    for (uint64_t round = parse_number(argv[4]); round > 0; round--) {
        build_ours(1);
        build_ours(2);
        for (unsigned variant = 0; variant < BOOST_VARIANTS; variant++)
            build_boost(variant);
    }
    return 0;
}
