#include "support.h"

#include "layout.h"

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
    MOST_FALSE_POSITIVES = 1, /* In a batch, at the rate of the shapes with stages. */
    /* As in its later stages. A stage that took this one's place would then show any old keys. */
    WINDOW_CAPACITY = 100000,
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
    {"bloom", MMB_BLOOM, false, 0},       {"bitmap", MMB_BITMAP, false, 0},
    {"counting", MMB_COUNTING, false, 0}, {"tally", MMB_TALLY, false, 0},
    {"strict-bloom", MMB_BLOOM, true, 0}, {"strict-counting", MMB_COUNTING, true, 0},
    {"growing", MMB_GROWING, true, 1},    {"window", MMB_WINDOW, true, WINDOW_CAPACITY},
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

bool has_stages(shape of)
{
    return mmb_kind_has(of.kind, MMB_TRAIT_GROWS);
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
    if (has_stages(of)) {
        params.capacity = of.first_capacity;
        params.window_milliseconds = of.kind == MMB_WINDOW ? WINDOW_MILLISECONDS : 0;
        return params;
    }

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
    reset_clock(of.kind == MMB_WINDOW);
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
    note_adding(index);
    MUST(mmb_add_ints(set, added.keys, BATCH_SIZE, &err));
    note_added(index);
}

void add_singly(mmb_set *set, unsigned index)
{
    const batch added = batch_at(index);
    note_adding(index);
    for (size_t i = 0; i < BATCH_SIZE; i++)
        MUST(mmb_add_int(set, added.keys[i], &err));
    note_added(index);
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
    EXPECT(found == BATCH_SIZE || !is_within_window(index), "batch %u lost %u keys", index,
           BATCH_SIZE - found);
}

mmb_state expect_sound(mmb_set *set)
{
    mmb_state state;
    MUST(mmb_verify(set, NULL, NULL, &state, &err));
    return state;
}

static void expect_stages_within_limits(mmb_set *set)
{
    stage_fill fills[MMB_MAX_STAGES];
    mmb_stage stages[MMB_MAX_STAGES] = {MMB_STAGE_INIT};
    size_t count;
    MUST(mmb_get_stages(set, stages, &count, &err));
    EXPECT(measure_stages(fills) == count, "the count of stages is wrong");
    for (const stage_fill *fill = fills; fill < fills + count; fill++) {
        EXPECT(fill->cells <= fill->limit, "a stage has %" PRIu64 " cells over its limit",
               fill->cells - fill->limit);
        bool described = false;
        for (size_t i = 0; i < count; i++)
            described |= stages[i].offset == fill->offset && stages[i].bits_set == fill->cells;
        EXPECT(described, "the count is wrong for the stage at byte %" PRIu64, fill->offset);
    }
}

void expect_sealed(void)
{
    mmb_set *set = open_set(0);
    const mmb_state state = expect_sound(set);
    EXPECT(state == MMB_SEALED, "the file is %s, not sealed", mmb_state_name(state));
    mmb_params params = MMB_PARAMS_INIT;
    mmb_get_params(set, &params);
    if (mmb_kind_has(params.kind, MMB_TRAIT_GROWS))
        expect_stages_within_limits(set);
    close_set(set);
}

void expect_first_batches(shape of, unsigned batches)
{
    if (has_stages(of)) {
        mmb_set *set = open_set(0);
        for (unsigned i = 0; i < batches; i++)
            expect_batch(set, i);
        close_set(set);
        return;
    }
    build_offline("offline.mmb", of, 0, batches);
    EXPECT(same_bytes(SET_PATH, "offline.mmb"), "the file differs from an offline build");
}

bool add_next_batch(mmb_set *set, ledger *promises, adder *add)
{
    const unsigned index = promises->claimed++;
    if (index >= MOST_BATCHES)
        return false;
    tick();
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

static void expect_old_batches_gone(mmb_set *set, const ledger *promises)
{
    for (unsigned i = 0; i < promises->claimed && i < MOST_BATCHES; i++)
        if (is_forgotten(i))
            EXPECT(count_found(set, i) <= MOST_FALSE_POSITIVES, "batch %u came back", i);
}

void expect_keys_and_count(mmb_set *set, shape of, const ledger *promises)
{
    expect_acknowledged(set, promises, MOST_BATCHES);
    /* Only verifying shows the running count of a file with stages. */
    if (has_stages(of)) {
        expect_old_batches_gone(set, promises);
        expect_sound(set);
        return;
    }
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
    expect_first_batches(of, promises->claimed);
}
