/* Queries of one set of keys in each contender's filter. Half of the keys asked are members, in
 * random order. Each line of output is a contender, a measure and a value, between tabs. */
#include "boost_bloom.h"
#include "numbered_keys.h"

#include <bloom.h>
#include <sys/mman.h>
#include <sys/stat.h>

enum {
    /* libbloom counts its bits in an int, and is slow to fill. */
    MOST_LIBBLOOM_KEYS = 20000000,
    MOST_CONTENDERS = 2 * BOOST_VARIANTS + 3,
};

struct contender {
    const char *name;
    const char *measure;
    void (*ask)(void *filter, const mmb_key *keys, mmb_answer *answers);
    void *filter;
    uint64_t bits;
};

static uint64_t members;
static uint64_t queries;
static uint64_t seed;
static struct batch batch;

static void ask_ours(void *set, const mmb_key *keys, mmb_answer *answers)
{
    mmb_error error;
    check(mmb_has_many(set, keys, BATCH, answers, &error), &error);
}

static void ask_ours_singly(void *set, const mmb_key *keys, mmb_answer *answers)
{
    mmb_error error;
    for (size_t i = 0; i < BATCH; i++) {
        bool found;
        check(mmb_has(set, keys[i], &found, &error), &error);
        answers[i] = found;
    }
}

static void ask_boost(void *filter, const mmb_key *keys, mmb_answer *answers)
{
    boost_has_many(filter, keys, BATCH, answers);
}

static void ask_boost_singly(void *filter, const mmb_key *keys, mmb_answer *answers)
{
    boost_has_singly(filter, keys, BATCH, answers);
}

static void ask_libbloom(void *filter, const mmb_key *keys, mmb_answer *answers)
{
    for (size_t i = 0; i < BATCH; i++)
        answers[i] = bloom_check(filter, keys[i].data, (int)keys[i].size) == 1;
}

static uint64_t random_below(uint64_t index, uint64_t limit)
{
    return (uint64_t)((__uint128_t)scatter64(index, seed) * limit >> 64);
}

/* Making the keys and checking the answers are left out of the time. */
static void time_queries(const struct contender *contender, uint64_t round, bool prints)
{
    double seconds = 0;
    uint64_t non_members = 0;
    uint64_t passed = 0;
    for (uint64_t done = round * queries; done < (round + 1) * queries; done += BATCH) {
        for (size_t i = 0; i < BATCH; i++)
            batch.words[i][0] = random_below(done + i, 2 * members);
        mmb_answer answers[BATCH];
        const double start = seconds_now();
        contender->ask(contender->filter, batch.keys, answers);
        seconds += seconds_now() - start;

        uint64_t missing = 0;
        for (size_t i = 0; i < BATCH; i++) {
            const bool member = batch.words[i][0] < members;
            missing += member & !answers[i];
            non_members += !member;
            passed += answers[i] & !member;
        }
        if (missing > 0)
            errx(2, "%s lost a key", contender->name);
    }
    if (prints) {
        const char *name = contender->name;
        printf("%s\t%s\t%g\n", name, contender->measure, seconds / (double)queries);
        printf("%s\tfpr\t%g\n", name, (double)passed / (double)non_members);
        printf("%s\tbits\t%g\n", name, (double)contender->bits / (double)members);
    }
}

/* The machine's limit: a read of one random cache line that was asked for well ahead, into
 * the second-level cache, at the best of several distances. */
static void time_random_reads(const uint8_t *memory, uint64_t size)
{
    double best = 1;
    for (uint64_t ahead = 16; ahead <= 128; ahead *= 2) {
        uint64_t pending[128] = {0};
        uint64_t sum = 0;
        const double start = seconds_now();
        for (uint64_t i = 0; i < queries; i++) {
            uint64_t *slot = &pending[i & (ahead - 1)];
            sum += memory[*slot];
            *slot = random_below(ahead * queries + i, size / 64) * 64;
            __builtin_prefetch(memory + *slot, 0, 2);
        }
        const double seconds = (seconds_now() - start) / (double)queries;
        if (sum != queries)
            errx(2, "the memory changed");
        best = seconds < best ? seconds : best;
    }
    printf("random read\tbatch\t%g\n", best);
}

static uint8_t *ones_on_huge_pages(uint64_t size)
{
    const size_t page = 2 << 20;
    uint8_t *memory = aligned_alloc(page, (size / page + 1) * page);
    if (!memory)
        err(2, "memory");
    madvise(memory, (size / page + 1) * page, MADV_HUGEPAGE);
    return memset(memory, 1, size);
}

static size_t enter_peers(struct contender *contenders, double fpr)
{
    size_t entered = 0;
    for (unsigned variant = 0; variant < BOOST_VARIANTS; variant++) {
        struct boost_filter *filter = boost_new(variant, members, fpr);
        for (uint64_t first = 0, count; (count = set_keys(&batch, first, members)) > 0;
             first += count)
            boost_add_many(filter, batch.keys, count);
        const char *name = boost_name(filter);
        const uint64_t bits = boost_bits(filter);
        contenders[entered++] = (struct contender){name, "batch", ask_boost, filter, bits};
        contenders[entered++] = (struct contender){name, "single", ask_boost_singly, filter, bits};
    }

    static struct bloom classic;
    if (members > MOST_LIBBLOOM_KEYS || bloom_init(&classic, (int)members, fpr) != 0)
        return entered;
    for (uint64_t number = 0; number < members; number++) {
        batch.words[0][0] = number;
        bloom_add(&classic, batch.keys[0].data, (int)batch.keys[0].size);
    }
    contenders[entered++] =
        (struct contender){"libbloom", "single", ask_libbloom, &classic, (uint64_t)classic.bits};
    return entered;
}

int main(int argc, char **argv)
{
    if (argc != 7)
        errx(2, "usage: bench_bloom_query FILE KEYS FPR QUERIES ROUNDS SEED");
    const char *path = argv[1];
    const double fpr = strtod(argv[3], NULL);
    const uint64_t rounds = parse_number(argv[5]);
    members = parse_number(argv[2]);
    queries = (parse_number(argv[4]) / BATCH + 1) * BATCH;
    seed = parse_number(argv[6]);
    prepare_batch(&batch, seed);

    mmb_builder *builder = start_filter(path, members, fpr, 0);
    add_keys(builder, 0, members, seed);
    finish_build(builder);
    struct stat file;
    if (stat(path, &file) != 0)
        err(2, "%s", path);
    const uint64_t size = (uint64_t)file.st_size;
    mmb_set *set = open_set(path, MMB_OPEN_BULK);

    static struct contender contenders[MOST_CONTENDERS];
    contenders[0] = (struct contender){"mmbits", "batch", ask_ours, set, 8 * size};
    contenders[1] = (struct contender){"mmbits", "single", ask_ours_singly, set, 8 * size};
    const size_t count = 2 + enter_peers(contenders + 2, fpr);
    uint8_t *memory = ones_on_huge_pages(size);

    for (uint64_t round = 0; round <= rounds; round++) {
        for (size_t i = 0; i < count; i++)
            time_queries(&contenders[i], round, round > 0);
        if (round > 0)
            time_random_reads(memory, size);
    }
    free(memory);
    close_set(set);
    return 0;
}
