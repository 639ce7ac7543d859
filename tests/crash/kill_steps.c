/* Usage: crash_kill_steps PLOT
 *
 * Kills a writer at each step of beginning a stage in turn: before and after each system call, and
 * before each store to the file. At each, it does so with and without a writer that survives. */
#include "intercept.h"
#include "layout.h"
#include "processes.h"
#include "stores.h"
#include "support.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

enum {
    BATCHES_SHORT_OF_A_CHUNK = 45,
    KEYS_AROUND_A_HOLE = 1000000,
    KEYS_SHORT_OF_A_TABLE_PAGE = 6500000,
};

static const struct plot {
    const char *name;
    const char *shape;
    uint64_t capacity;  /* Unless it is the shape's. */
    unsigned batches;   /* That come before the victim's. */
    bool expires;       /* Time then passes, until the first stage has just expired. */
    bool has_late_sync; /* The survivor counts that stage's cells as they are being cleared. */

    /* A large stage makes each kill slow, and has the steps of a small one many times over. */
    bool skips_stores;
    unsigned steps_skipped; /* Between two kills. */
} plots[] = {
    {"first", "growing", .batches = 0},
    {"grow", "growing", .batches = BATCHES_SHORT_OF_A_CHUNK, .steps_skipped = 4},
    {"reuse", "window", .batches = 2 * BATCHES_PER_STAGE, .expires = true},
    {"late-sync", "window", .batches = 2 * BATCHES_PER_STAGE, .expires = true,
     .has_late_sync = true},
    {"punch", "window", KEYS_AROUND_A_HOLE, 2 * BATCHES_PER_STAGE, .expires = true,
     .skips_stores = true},
    {"table-page", "window", KEYS_SHORT_OF_A_TABLE_PAGE, BATCHES_PER_STAGE, .skips_stores = true,
     .steps_skipped = 2},
};

static const struct plot *plot;
static shape tested;
static pid_t victim;

static struct {
    ledger promises;
    bool punched; /* In the latest victim's time. */
    bool killed;
} * shared;

/* These are the victim's. */
static unsigned steps_left;
static bool beginning_stage;
static bool has_begun_stage;
static bool has_stopped;

static void take_step(void)
{
    if (beginning_stage && has_stopped == plot->has_late_sync && steps_left-- == 0)
        raise(SIGKILL);
}

static void step_at_store(size_t offset)
{
    if (plot->has_late_sync && !has_stopped && is_in_first_chunk(offset)) {
        has_stopped = true;
        raise(SIGSTOP);
    }
    if (!plot->has_late_sync && is_in_directory(offset))
        raise(SIGSTOP);
    take_step();
}

static void step_at_call(system_call call)
{
    beginning_stage ^= call == CALL_BEGIN_STAGE;
    has_begun_stage |= beginning_stage;
    shared->punched |= call == CALL_PUNCH;
    /* These come with the lease, and so with the load on the machine. */
    if (call != CALL_LOCK)
        take_step();
    if (beginning_stage && !plot->skips_stores)
        watch_stores(step_at_store);
}

static void add_until_killed(unsigned step)
{
    mmb_set *set = open_set(MMB_OPEN_WRITE);
    steps_left = step;
    around_call = step_at_call;
    while (!has_begun_stage)
        EXPECT(add_next_batch(set, &shared->promises, add_batch), "the victim began no stage");
}

/* The survivor has counted cells that are about to go, and has yet to store their floors. */
static void let_victim_go_on(system_call call)
{
    if (call != CALL_SYNC)
        return;
    around_call = NULL;
    resume(victim);
    shared->killed = wait_for_victim(victim);
    take_over_stripes();
}

static void sync_across_clearing(mmb_set *survivor)
{
    EXPECT(wait_for_stop(victim), "the victim cleared nothing");
    around_call = let_victim_go_on;
    MUST(mmb_sync(survivor, &err));
}

/* What the reader learns of a directory that is half changed must not outlast the change. */
static void read_between_stores(mmb_set *reader)
{
    for (; wait_for_stop(victim); resume(victim)) {
        EXPECT(count_found(reader, MOST_BATCHES - 1) == 0, "a key that nobody added is present");
        expect_acknowledged(reader, &shared->promises, 2);
    }
    shared->killed = wait_for_victim(victim);
}

static void expect_whole_snapshot(void)
{
    mmb_set *snapshot;
    mmb_build_options options = MMB_BUILD_OPTIONS_INIT;
    options.flags = MMB_BUILD_FORCE;
    options.threads = 1;
    MUST(mmb_merge("snapshot.mmb", (const char *[]){SET_PATH}, 1, MMB_UNION, &options, &err));
    MUST(mmb_open("snapshot.mmb", NULL, &snapshot, &err));
    expect_keys_and_count(snapshot, tested, &shared->promises);
    close_set(snapshot);
}

/* Returns whether the victim got as far as that step. */
static bool kill_at(unsigned step, bool has_survivor)
{
    memset(shared, 0, sizeof *shared);
    create_set(tested);
    mmb_set *reader = open_set(0);
    mmb_set *writer = open_set(MMB_OPEN_WRITE);
    while (shared->promises.claimed < plot->batches)
        add_next_batch(writer, &shared->promises, add_batch);
    expect_acknowledged(reader, &shared->promises, BATCHES_PER_WINDOW);
    for (unsigned i = plot->batches; plot->expires && i < BATCHES_PER_WINDOW + BATCHES_PER_STAGE;
         i++)
        tick();
    if (!has_survivor)
        close_set(writer);

    victim = spawn(add_until_killed, step);
    if (plot->has_late_sync)
        sync_across_clearing(writer);
    else
        read_between_stores(reader);
    expect_keys_and_count(reader, tested, &shared->promises);
    /* A file whose last writer died in moving the trailer is torn, and must be repaired first. */
    if (has_survivor || has_whole_trailer())
        expect_whole_snapshot();

    /* Without a survivor, every other file is sealed with the work half done. */
    if (!has_survivor && step % 2)
        close_set(open_set(MMB_OPEN_WRITE));
    if (!has_survivor)
        writer = open_set(MMB_OPEN_WRITE);
    for (unsigned i = 0; i <= (tested.kind == MMB_WINDOW ? BATCHES_PER_STAGE : 0); i++) {
        add_next_batch(writer, &shared->promises, add_batch);
        expect_acknowledged(reader, &shared->promises, 1);
    }
    expect_keys_and_count(reader, tested, &shared->promises);
    close_set(reader);
    close_set(writer);
    expect_sealed();
    return shared->killed;
}

int main(int argc, char **argv)
{
    EXPECT(argc == 2, "usage: crash_kill_steps PLOT");
    for (plot = plots; strcmp(plot->name, argv[1]) != 0; plot++)
        EXPECT(plot + 1 < plots + sizeof plots / sizeof *plots, "no plot is named %s", argv[1]);
    tested = shape_named(plot->shape);
    if (plot->capacity)
        tested.first_capacity = plot->capacity;
    shared = shared_memory(sizeof *shared);

    unsigned kills = 0;
    for (unsigned step = 0; kill_at(step, true); step += 1 + plot->steps_skipped)
        kills += !plot->has_late_sync && kill_at(step, false) ? 2 : 1;
    EXPECT(kills > 0, "no victim was killed");
    printf("%u kills; %s hole punched; %zu chunks\n", kills, shared->punched ? "a" : "no",
           chunks_in_file());
    return 0;
}
