/* Queries of one set of keys, in a set of ours and perhaps in the peers' filters. The keys come in
 * random order. Each line of output is a contender, a measure and a value, between tabs. */
#include "boost_bloom.h"
#include "key_shapes.h"

#include <bloom.h>
#include <getopt.h>
#include <sys/stat.h>

enum {
    /* libbloom counts its bits in an int, and is slow to fill. */
    MOST_LIBBLOOM_KEYS = 20000000,
    MOST_CONTENDERS = 2 * BOOST_VARIANTS + 3,
    /* The contenders take turns this long, so that a slow moment of the machine hits them alike. */
    BATCHES_PER_TURN = 256,
};

typedef void asker(void *filter, const struct peer_keys *keys, mmb_answer *answers);

struct contender {
    const char *name;
    const char *measure;
    asker *ask;
    void *filter;
    uint64_t bits;

    /* Of one round. */
    double seconds;
    uint64_t non_members;
    uint64_t passed;
};

static const struct key_shape *shape;
static mmb_params params = {sizeof params, .kind = MMB_BLOOM};
static uint32_t writer_flags; /* Zero for a set that is built. */
static bool has_peers;
static uint64_t members;
static uint64_t asked_from; /* The numbers of the keys that are asked are below this. */
static uint64_t seed;
static struct batch batch;

static struct contender contenders[MOST_CONTENDERS];
static size_t contender_count;

static void ask_ours(void *set, const struct peer_keys *keys, mmb_answer *answers)
{
    mmb_error error;
    check(keys->keys ? mmb_has_many(set, keys->keys, keys->count, answers, &error)
                     : mmb_has_ints(set, keys->values, keys->count, answers, &error),
          &error);
}

static void ask_ours_singly(void *set, const struct peer_keys *given, mmb_answer *answers)
{
    const struct peer_keys keys = *given;
    mmb_error error;
    bool found;
    for (size_t i = 0; keys.keys && i < keys.count; i++) {
        check(mmb_has(set, keys.keys[i], &found, &error), &error);
        answers[i] = found;
    }
    for (size_t i = 0; !keys.keys && i < keys.count; i++) {
        check(mmb_has_int(set, keys.values[i], &found, &error), &error);
        answers[i] = found;
    }
}

static void ask_boost(void *filter, const struct peer_keys *keys, mmb_answer *answers)
{
    boost_has_many(filter, keys, answers);
}

static void ask_boost_singly(void *filter, const struct peer_keys *keys, mmb_answer *answers)
{
    boost_has_singly(filter, keys, answers);
}

static mmb_key bytes_for_libbloom(const struct peer_keys *keys, size_t i, char room[LONGEST_KEY])
{
    return keys->keys ? prepare_key(shape->preparation, keys->keys[i], room)
                      : (mmb_key){&keys->values[i], sizeof keys->values[i]};
}

static void ask_libbloom(void *filter, const struct peer_keys *keys, mmb_answer *answers)
{
    for (size_t i = 0; i < keys->count; i++) {
        char room[LONGEST_KEY];
        const mmb_key key = bytes_for_libbloom(keys, i, room);
        answers[i] = bloom_check(filter, key.data, (int)key.size) == 1;
    }
}

static void enter(const char *name, const char *measure, asker *ask, void *filter, uint64_t bits)
{
    contenders[contender_count++] = (struct contender){name, measure, ask, filter, .bits = bits};
}

static void build(const char *path)
{
    mmb_builder *builder;
    mmb_error error;
    check(mmb_build_start(path, &params, NULL, &builder, &error), &error);
    const struct peer_keys *keys = &batch.view;
    for (uint64_t first = 0; make_run(&batch, shape, first, members, seed); first += BATCH)
        check(keys->keys ? mmb_build_add_many(builder, keys->keys, keys->count, &error)
                         : mmb_build_add_ints(builder, keys->values, keys->count, &error),
              &error);
    check(mmb_build_finish(builder, &error), &error);
}

static void fill_by_adds(const char *path)
{
    mmb_error error;
    check(mmb_create(path, &params, &error), &error);
    mmb_set *set = open_set(path, writer_flags);
    const struct peer_keys *keys = &batch.view;
    for (uint64_t first = 0; make_run(&batch, shape, first, members, seed); first += BATCH)
        check(keys->keys ? mmb_add_many(set, keys->keys, keys->count, &error)
                         : mmb_add_ints(set, keys->values, keys->count, &error),
              &error);
    close_set(set);
}

static mmb_set *enter_ours(const char *path)
{
    (writer_flags ? fill_by_adds : build)(path);
    struct stat file;
    if (stat(path, &file) != 0)
        err(2, "%s", path);
    mmb_set *set = open_set(path, 0);
    enter("mmbits", "batch", ask_ours, set, 8 * (uint64_t)file.st_size);
    enter("mmbits", "single", ask_ours_singly, set, 8 * (uint64_t)file.st_size);
    return set;
}

static void enter_peers(void)
{
    struct boost_filter *filters[BOOST_VARIANTS];
    for (unsigned i = 0; i < BOOST_VARIANTS; i++) {
        struct boost_filter *filter = filters[i] =
            boost_new(i, shape->preparation, members, params.fpr);
        enter(boost_name(filter), "batch", ask_boost, filter, boost_bits(filter));
        enter(boost_name(filter), "single", ask_boost_singly, filter, boost_bits(filter));
    }
    static struct bloom classic;
    const bool has_classic =
        members <= MOST_LIBBLOOM_KEYS && bloom_init(&classic, (int)members, params.fpr) == 0;
    if (has_classic)
        enter("libbloom", "single", ask_libbloom, &classic, (uint64_t)classic.bits);

    for (uint64_t first = 0; make_run(&batch, shape, first, members, seed); first += BATCH) {
        for (unsigned i = 0; i < BOOST_VARIANTS; i++)
            boost_add_many(filters[i], &batch.view);
        for (size_t i = 0; has_classic && i < batch.view.count; i++) {
            char room[LONGEST_KEY];
            const mmb_key key = bytes_for_libbloom(&batch.view, i, room);
            bloom_add(&classic, key.data, (int)key.size);
        }
    }
}

/* Making the keys and checking the answers are left out of the time. */
static void time_batch(struct contender *contender, uint64_t index)
{
    uint64_t numbers[BATCH];
    for (size_t i = 0; i < BATCH; i++)
        numbers[i] = (uint64_t)((__uint128_t)scatter64(index * BATCH + i, seed) * asked_from >> 64);
    make_batch(&batch, shape, numbers, BATCH, seed);

    mmb_answer answers[BATCH];
    const double start = seconds_now();
    contender->ask(contender->filter, &batch.view, answers);
    contender->seconds += seconds_now() - start;

    uint64_t missing = 0;
    for (size_t i = 0; i < BATCH; i++) {
        const bool member = numbers[i] < members;
        missing += member & !answers[i];
        contender->non_members += !member;
        contender->passed += answers[i] & !member;
    }
    if (missing > 0)
        errx(2, "%s lost a key", contender->name);
}

static void time_round(uint64_t round, uint64_t batches)
{
    static uint64_t index;
    for (uint64_t done = 0; done < batches; done += BATCHES_PER_TURN)
        for (size_t i = 0; i < contender_count; i++)
            for (uint64_t at = done; at < batches && at < done + BATCHES_PER_TURN; at++)
                time_batch(&contenders[i], index++);

    for (struct contender *each = contenders; each < contenders + contender_count; each++) {
        /* The first round warms the caches, and checks every chunk. */
        if (round > 0) {
            const char *name = each->name;
            printf("%s\t%s\t%g\n", name, each->measure, each->seconds / (double)(batches * BATCH));
            printf("%s\tfpr\t%g\n", name, (double)each->passed / (double)each->non_members);
            printf("%s\tbits\t%g\n", name, (double)each->bits / (double)members);
        }
        each->seconds = 0;
        each->non_members = each->passed = 0;
    }
}

static mmb_kind kind_named(const char *name)
{
    for (size_t i = 0; mmb_traits_at(i); i++)
        if (strcmp(mmb_traits_at(i)->name, name) == 0)
            return mmb_traits_at(i)->kind;
    errx(2, "no such kind: %s", name);
}

static void read_options(int argc, char **argv)
{
    for (int option; (option = getopt(argc, argv, "abk:m:pr:s:")) != -1;) {
        if (option == 'a')
            writer_flags = MMB_OPEN_WRITE;
        else if (option == 'b')
            writer_flags = MMB_OPEN_WRITE | MMB_OPEN_BULK;
        else if (option == 'k')
            params.kind = kind_named(optarg);
        else if (option == 'm')
            asked_from = parse_number(optarg);
        else if (option == 'p')
            has_peers = true;
        else if (option == 'r')
            params.fpr = strtod(optarg, NULL);
        else if (option == 's')
            params.seed = parse_number(optarg);
        else
            exit(2);
    }
    if (argc - optind != 6)
        errx(2, "usage: bench_queries [-a(dds)] [-b(ulk adds)] [-p(eers)] [-k KIND] [-m "
                "ASKED_FROM] [-r FPR] "
                "[-s HASH_SEED] FILE SHAPE KEYS QUERIES ROUNDS SEED");
}

int main(int argc, char **argv)
{
    read_options(argc, argv);
    argv += optind;
    shape = shape_named(argv[1]);
    members = parse_number(argv[2]);
    asked_from = asked_from ? asked_from : 2 * members;
    const uint64_t batches = parse_number(argv[3]) / BATCH + 1;
    const uint64_t rounds = parse_number(argv[4]);
    seed = parse_number(argv[5]);

    params.keys = shape->rule;
    params.ignore_case = shape->ignore_case;
    params.capacity = params.kind == MMB_BLOOM || params.kind == MMB_COUNTING ? members : 0;
    params.window_milliseconds = params.kind == MMB_WINDOW ? 24 * 3600 * 1000 : 0;
    mmb_set *set = enter_ours(argv[0]);
    if (has_peers)
        enter_peers();
    for (uint64_t round = 0; round <= rounds; round++)
        time_round(round, batches);
    close_set(set);
    return 0;
}
