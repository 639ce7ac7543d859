#include "support.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    REGION_SIZE = BATCH_SIZE * MOST_BATCHES, /* One chunk of a tally, or half one of a bitmap. */
    BATCHES_PER_REGION = 8,
    CELLS_PER_PROBE = 8,
};

void fail(const char *format, ...)
{
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fprintf(stderr, "fault: %s\n", message);
    _exit(1);
}

void nap(void)
{
    nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL);
}

uint64_t random_below(uint64_t *state, uint64_t limit)
{
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return (*state >> 32) % limit;
}

const shape shapes[SHAPES] = {
    {"bloom", MMB_BLOOM, false},       {"bitmap", MMB_BITMAP, false},
    {"counting", MMB_COUNTING, false}, {"tally", MMB_TALLY, false},
    {"strict-bloom", MMB_BLOOM, true}, {"strict-counting", MMB_COUNTING, true},
};

shape shape_named(const char *name)
{
    for (size_t i = 0; i < SHAPES; i++)
        if (strcmp(name, shapes[i].name) == 0)
            return shapes[i];
    fail("no shape is named %s", name);
}

bool is_dense(shape of)
{
    return of.kind == MMB_BITMAP || of.kind == MMB_TALLY;
}

mmb_params params_of(shape of)
{
    mmb_params params = MMB_PARAMS_INIT;
    params.kind = of.kind;
    params.keys = MMB_KEYS_INT;
    if (is_dense(of)) {
        params.span = REGION_SIZE * (MOST_BATCHES / BATCHES_PER_REGION);
        return params;
    }
    params.capacity = BATCH_SIZE * MOST_BATCHES;
    params.fpr = of.several_probes ? 1e-7 : MMB_DEFAULT_FPR;

    mmb_info plan = MMB_INFO_INIT;
    MUST(mmb_plan(&params, &plan, &err));
    EXPECT((plan.hash_count > CELLS_PER_PROBE) == of.several_probes,
           "a key of %s sets %u cells, so it needs another error rate", of.name, plan.hash_count);
    return params;
}

batch batch_at(unsigned index)
{
    const int64_t regions = index / BATCHES_PER_REGION + 1;
    batch result;
    for (int64_t i = 0; i < BATCH_SIZE; i++)
        result.keys[i] = i * regions / BATCH_SIZE * REGION_SIZE + i * MOST_BATCHES + index;
    return result;
}

void create_set(shape of)
{
    const mmb_params params = params_of(of);
    unlink(SET_PATH);
    MUST(mmb_create(SET_PATH, &params, &err));
}

mmb_set *open_set(uint32_t flags)
{
    mmb_open_options options = MMB_OPEN_OPTIONS_INIT;
    options.flags = flags;
    mmb_set *set;
    MUST(mmb_open(SET_PATH, &options, &set, &err));
    return set;
}

void close_set(mmb_set *set)
{
    MUST(mmb_close(set, &err));
}

void add_batch(mmb_set *set, unsigned index)
{
    const batch added = batch_at(index);
    MUST(mmb_add_ints(set, added.keys, BATCH_SIZE, &err));
}

void add_singly(mmb_set *set, unsigned index)
{
    const batch added = batch_at(index);
    for (size_t i = 0; i < BATCH_SIZE; i++)
        MUST(mmb_add_int(set, added.keys[i], &err));
}

void add_either_way(mmb_set *set, unsigned index)
{
    (index % 2 ? add_singly : add_batch)(set, index);
}

unsigned count_found(mmb_set *set, unsigned index)
{
    const batch asked = batch_at(index);
    mmb_answer answers[BATCH_SIZE];
    MUST(mmb_has_ints(set, asked.keys, BATCH_SIZE, answers, &err));
    unsigned found = 0;
    for (size_t i = 0; i < BATCH_SIZE; i++)
        found += answers[i] == MMB_YES;
    return found;
}

void build_offline(const char *path, shape of, unsigned first_batch, unsigned batches)
{
    const mmb_params params = params_of(of);
    mmb_build_options options = MMB_BUILD_OPTIONS_INIT;
    options.flags = MMB_BUILD_FORCE;
    options.threads = 1;
    options.wait.milliseconds = MMB_WAIT_FOREVER;
    mmb_builder *builder;
    MUST(mmb_build_start(path, &params, &options, &builder, &err));
    for (unsigned i = 0; i < batches; i++) {
        const batch added = batch_at(first_batch + i);
        MUST(mmb_build_add_ints(builder, added.keys, BATCH_SIZE, &err));
    }
    MUST(mmb_build_finish(builder, &err));
}

bool same_bytes(const char *path, const char *other_path)
{
    FILE *file = fopen(path, "rb");
    FILE *other = fopen(other_path, "rb");
    EXPECT(file && other, "cannot open %s and %s", path, other_path);
    bool same = true;
    while (same && !feof(file)) {
        char bytes[2][1 << 16];
        const size_t size = fread(bytes[0], 1, sizeof bytes[0], file);
        same = !ferror(file) && fread(bytes[1], 1, sizeof bytes[1], other) == size &&
               memcmp(bytes[0], bytes[1], size) == 0;
    }
    fclose(file);
    fclose(other);
    return same;
}

void expect_batch(mmb_set *set, unsigned index)
{
    const unsigned found = count_found(set, index);
    EXPECT(found == BATCH_SIZE, "batch %u lost %u keys", index, BATCH_SIZE - found);
}

mmb_state expect_sound(mmb_set *set)
{
    mmb_state state;
    MUST(mmb_verify(set, NULL, NULL, &state, &err));
    return state;
}

void expect_sealed(void)
{
    mmb_set *set = open_set(0);
    const mmb_state state = expect_sound(set);
    EXPECT(state == MMB_SEALED, "the file is %s, not sealed", mmb_state_name(state));
    close_set(set);
}

void expect_offline_bytes(shape of, unsigned batches)
{
    build_offline("offline.mmb", of, 0, batches);
    EXPECT(same_bytes(SET_PATH, "offline.mmb"), "the file differs from an offline build");
}

bool add_next_batch(mmb_set *set, ledger *promises, adder *add)
{
    const unsigned index = promises->claimed++;
    if (index >= MOST_BATCHES)
        return false;
    add(set, index);
    promises->acknowledged[index] = true;
    return true;
}

void expect_acknowledged(mmb_set *set, const ledger *promises, unsigned latest)
{
    const unsigned end = promises->claimed;
    for (unsigned i = end > latest ? end - latest : 0; i < end && i < MOST_BATCHES; i++)
        if (promises->acknowledged[i])
            expect_batch(set, i);
}

void expect_keys_and_count(mmb_set *set, shape of, const ledger *promises)
{
    expect_acknowledged(set, promises, MOST_BATCHES);
    mmb_info info = MMB_INFO_INIT;
    MUST(mmb_get_info(set, &info, &err));
    uint64_t cells = 0;
    if (is_dense(of))
        for (unsigned i = 0; i < promises->claimed && i < MOST_BATCHES; i++)
            cells += count_found(set, i);
    else
        MUST(mmb_count_bits_set(set, 0, info.bits, &cells, &err));
    EXPECT(info.bits_set == cells, "the count is %" PRIu64 ", not %" PRIu64, info.bits_set, cells);
}

void expect_sealed_without_scars(shape of, const ledger *promises)
{
    expect_sealed();
    mmb_set *set = open_set(0);
    expect_keys_and_count(set, of, promises);
    close_set(set);
    if (of.kind != MMB_BLOOM && of.kind != MMB_BITMAP)
        return;

    /* Where a second add changes nothing, doing the lost work again must leave no trace. */
    set = open_set(MMB_OPEN_WRITE);
    for (unsigned i = 0; i < promises->claimed; i++)
        if (!promises->acknowledged[i])
            add_batch(set, i);
    close_set(set);
    expect_offline_bytes(of, promises->claimed);
}
