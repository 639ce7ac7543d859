/* Takes each part of the library through its paces in the current folder, and prints the answers.
 * Neither those nor the sets may depend on the C library. It runs on a thread of the default size,
 * which in musl is 128 KiB. */
#include <mmbits/mmbits.h>

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define REQUIRE(condition) ((condition) ? (void)0 : fail(#condition))
#define MUST(call) REQUIRE((call) == MMB_OK)

enum {
    KEYS = 60000,
    KEY_SIZE = 48,
};

static mmb_error err;
static char texts[2 * KEYS][KEY_SIZE];
static mmb_key keys[2 * KEYS];
static mmb_answer answers[2 * KEYS];

static const mmb_build_options small = {
    .struct_size = sizeof small, .flags = MMB_BUILD_FORCE, .memory = MMB_MIN_MEMORY, .threads = 4};

static _Noreturn void fail(const char *what)
{
    fprintf(stderr, "%s: %s\n", what, err.message);
    exit(1);
}

static void make_keys(mmb_key_rule rule)
{
    for (unsigned i = 0; i < COUNT_OF(keys); i++) {
        const unsigned number = i * 7919 % 1000003;
        int size;
        if (rule == MMB_KEYS_IP)
            size = snprintf(texts[i], KEY_SIZE, i % 2 ? "10.%u.%u.1" : "2001:db8::%u:%u",
                            number >> 12, number & 255);
        else
            size = snprintf(texts[i], KEY_SIZE, rule == MMB_KEYS_INT ? "%u" : "host%u.example",
                            number);
        keys[i] = (mmb_key){texts[i], (size_t)size};
    }
}

static void describe(const char *path)
{
    mmb_set *set;
    mmb_info info = MMB_INFO_INIT;
    mmb_state state;
    MUST(mmb_open(path, NULL, &set, &err));
    MUST(mmb_has_many(set, keys, COUNT_OF(keys), answers, &err));
    MUST(mmb_verify(set, NULL, NULL, &state, &err));
    MUST(mmb_get_info(set, &info, &err));
    MUST(mmb_close(set, &err));

    size_t found = 0;
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        REQUIRE(answers[i] == MMB_YES || i >= KEYS);
        found += answers[i] == MMB_YES;
    }
    REQUIRE(state == MMB_SEALED);
    printf("%s: counts %" PRIu64 ", and has %zu of the keys\n", path, info.count, found);
}

static void build(const char *path, const mmb_params *params, const mmb_key *first, int repeats)
{
    mmb_builder *builder;
    MUST(mmb_build_start(path, params, &small, &builder, &err));
    while (repeats-- > 0)
        MUST(mmb_build_add_many(builder, first, KEYS, &err));
    MUST(mmb_build_finish(builder, &err));
}

static void tour_kind(const char *name, mmb_params params)
{
    char path[64];
    char merged[64];
    snprintf(path, sizeof path, "%s.mmb", name);
    snprintf(merged, sizeof merged, "%s-merged.mmb", name);
    params.struct_size = sizeof params;
    make_keys(params.keys);

    /* The second build replaces the first, and has enough to spill. */
    build(path, &params, keys + KEYS, 1);
    build(path, &params, keys, 40);
    describe(path);
    if (params.kind != MMB_STATIC) {
        build(merged, &params, keys + KEYS / 2, 1);
        MUST(mmb_merge(merged, (const char *[]){path, merged}, 2, MMB_UNION, &small, &err));
        describe(merged);
    }
    if (params.keys == MMB_KEYS_INT && params.kind != MMB_TALLY) {
        snprintf(merged, sizeof merged, "%s.roaring", name);
        MUST(mmb_export_roaring(merged, path, &small, &err));
    }
    if (!mmb_kind_has(params.kind, MMB_TRAIT_ADDS))
        return;

    mmb_set *set;
    const mmb_open_options writing = {.struct_size = sizeof writing, .flags = MMB_OPEN_WRITE};
    MUST(mmb_open(path, &writing, &set, &err));
    MUST(mmb_test_and_add_many(set, keys + KEYS, KEYS / 4, answers, &err));
    if (mmb_kind_has(params.kind, MMB_TRAIT_REMOVES))
        MUST(mmb_discard_many(set, keys + KEYS, 100, answers, &err));
    MUST(mmb_close(set, &err));
    describe(path);
}

static bool print_counts(void *context, const mmb_counted *part)
{
    (void)context;
    for (size_t i = 0; i < part->count; i++)
        printf("%" PRIu64 " of %.*s\n", part->counts[i], (int)part->keys[i].size,
               (const char *)part->keys[i].data);
    return true;
}

static void tour_counter(void)
{
    const mmb_counter_options options = {.struct_size = sizeof options,
                                         .question = MMB_ASK_TOP,
                                         .memory = MMB_MIN_MEMORY,
                                         .temp_dir = ".",
                                         .threads = 4};
    mmb_counter *counter;
    make_keys(MMB_KEYS_TEXT);
    MUST(mmb_counter_new(&options, &counter, &err));
    for (size_t i = 0; i < 10; i++)
        MUST(mmb_counter_add_many(counter, 0, keys + i, COUNT_OF(keys) - 2 * i, &err));
    MUST(mmb_counter_finish(counter, print_counts, NULL, &err));
    REQUIRE(mmb_counter_spilled(counter) > 0);
    mmb_counter_free(counter);
}

static void tour_ring(mmb_ring_scheme scheme)
{
    static uint32_t nodes[KEYS];
    const mmb_ring_params params = {.struct_size = sizeof params, .scheme = scheme};
    const mmb_node members[] = {{"a", 1}, {"b", 2}, {"c", 1}, {"d", 3}};
    char path[64];
    mmb_ring *ring;
    snprintf(path, sizeof path, "%s.ring", mmb_ring_scheme_name(scheme));
    MUST(mmb_ring_create(path, &params, members, 3, &err));
    MUST(mmb_ring_change(path, MMB_RING_ADD, members + 3, 1, NULL, NULL, &err));
    MUST(mmb_ring_open(path, NULL, &ring, &err));
    MUST(mmb_ring_locate_many(ring, keys, KEYS, 1, nodes, &err));
    mmb_ring_close(ring);

    uint64_t digest = 0;
    for (size_t i = 0; i < KEYS; i++)
        digest = digest * 31 + nodes[i];
    printf("%s: places the keys as %016" PRIx64 "\n", path, digest);
}

static void tour_errors(void)
{
    char expected[128];
    mmb_set *set;
    snprintf(expected, sizeof expected, "missing: %s", strerror(ENOENT));
    REQUIRE(mmb_open("missing", NULL, &set, &err) == MMB_ERR_SYSTEM && err.system_error == ENOENT);
    REQUIRE(strcmp(err.message, expected) == 0);

    const mmb_params params = {.struct_size = sizeof params, .fpr = 0.75};
    REQUIRE(mmb_create("new", &params, &err) == MMB_ERR_ARGUMENT);
    puts(err.message);
    REQUIRE(mmb_create("bitmap.mmb", &(mmb_params)MMB_PARAMS_INIT, &err) == MMB_ERR_EXISTS);
    puts(err.message);
    REQUIRE(mmb_open("balanced.ring", NULL, &set, &err) == MMB_ERR_FOREIGN);
    puts(err.message);
}

static void *tour(void *unused)
{
    const uint64_t span = 1 << 21;
    tour_kind("bloom", (mmb_params){.kind = MMB_BLOOM, .capacity = 200000, .fpr = 1e-5});
    tour_kind("counting", (mmb_params){.kind = MMB_COUNTING, .capacity = 200000});
    tour_kind("bitmap", (mmb_params){.kind = MMB_BITMAP, .keys = MMB_KEYS_INT, .span = span});
    tour_kind("tally", (mmb_params){.kind = MMB_TALLY, .keys = MMB_KEYS_INT, .span = span});
    tour_kind("numbers", (mmb_params){.kind = MMB_EXACT, .keys = MMB_KEYS_INT});
    tour_kind("addresses", (mmb_params){.kind = MMB_EXACT, .keys = MMB_KEYS_IP});
    tour_kind("domains", (mmb_params){.kind = MMB_EXACT, .keys = MMB_KEYS_DOMAIN});
    tour_kind("static", (mmb_params){.kind = MMB_STATIC});
    tour_counter();
    for (mmb_ring_scheme scheme = MMB_BALANCED; mmb_ring_scheme_name(scheme); scheme++)
        tour_ring(scheme);
    tour_errors();
    puts("tour ended");
    return unused;
}

int main(void)
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, tour, NULL) == 0 && pthread_join(thread, NULL) == 0);
    return 0;
}
