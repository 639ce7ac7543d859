/* Times batch and single queries of several filters about the same keys, which are the lines of
 * standard input. The first MEMBERS of those are in every filter. The output is as that of
 * queries.c.
 */
#include "generate.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    BATCH = 1024,
    MOST_FILTERS = 4
};

struct queries {
    mmb_key *keys;
    bool *is_member;
    size_t count;
};

/* Shuffles the lines, and then lays them out in that order, as a reader would have them. */
static struct queries read_queries(size_t members)
{
    struct stat status;
    if (fstat(STDIN_FILENO, &status) != 0)
        err(2, "standard input");
    const size_t size = (size_t)status.st_size;
    const char *text = mmap(NULL, size, PROT_READ, MAP_PRIVATE, STDIN_FILENO, 0);
    struct queries queries = {calloc(size, sizeof(mmb_key)), calloc(size, sizeof(bool)), 0};
    char *packed = malloc(size);
    if (text == MAP_FAILED || !queries.keys || !queries.is_member || !packed)
        err(2, "standard input");

    for (const char *line = text, *end; (end = memchr(line, '\n', size - (size_t)(line - text)));
         line = end + 1, queries.count++) {
        const size_t place = scatter64(queries.count, 1) % (queries.count + 1);
        queries.keys[queries.count] = queries.keys[place];
        queries.is_member[queries.count] = queries.is_member[place];
        queries.keys[place] = (mmb_key){line, (size_t)(end - line)};
        queries.is_member[place] = queries.count < members;
    }
    for (mmb_key *key = queries.keys; key < queries.keys + queries.count; packed += key++->size)
        key->data = memcpy(packed, key->data, key->size);
    return queries; /* NOLINT(clang-analyzer-unix.Malloc): the keys point into `packed`. */
}

typedef void asker(mmb_set *set, const mmb_key *keys, size_t count, mmb_answer *answers);

static void ask_at_once(mmb_set *set, const mmb_key *keys, size_t count, mmb_answer *answers)
{
    mmb_error error;
    check(mmb_has_many(set, keys, count, answers, &error), &error);
}

static void ask_singly(mmb_set *set, const mmb_key *keys, size_t count, mmb_answer *answers)
{
    for (size_t i = 0; i < count; i++) {
        mmb_error error;
        bool found;
        check(mmb_has(set, keys[i], &found, &error), &error);
        answers[i] = found;
    }
}

static double time_queries(mmb_set *set, const struct queries *queries, asker *ask)
{
    double seconds = 0;
    for (size_t at = 0; at < queries->count; at += BATCH) {
        const size_t count = queries->count - at < BATCH ? queries->count - at : BATCH;
        mmb_answer answers[BATCH];
        const double start = seconds_now();
        ask(set, queries->keys + at, count, answers);
        seconds += seconds_now() - start;
        for (size_t i = 0; i < count; i++)
            if (queries->is_member[at + i] && answers[i] != MMB_YES)
                errx(2, "a key that was added is missing");
    }
    return seconds / (double)queries->count;
}

int main(int argc, char **argv)
{
    if (argc < 4 || argc > 3 + MOST_FILTERS)
        errx(2, "usage: bench_ask MEMBERS ROUNDS FILTER... <KEYS");
    const struct queries queries = read_queries(parse_number(argv[1]));
    const uint64_t rounds = parse_number(argv[2]);
    char **paths = argv + 3;
    mmb_set *sets[MOST_FILTERS] = {0};

    for (size_t i = 0; paths[i]; i++)
        sets[i] = open_set(paths[i], MMB_OPEN_BULK);
    /* The first round checks every chunk. */
    for (uint64_t round = 0; round <= rounds; round++) {
        for (size_t i = 0; paths[i]; i++) {
            const char *name = basename(paths[i]);
            const double batch = time_queries(sets[i], &queries, ask_at_once);
            const double single = time_queries(sets[i], &queries, ask_singly);
            if (round > 0)
                printf("%s\tbatch\t%g\n%s\tsingle\t%g\n", name, batch, name, single);
        }
    }
    for (size_t i = 0; paths[i]; i++)
        close_set(sets[i]);
    free(queries.keys);
    free(queries.is_member);
    return 0;
}
