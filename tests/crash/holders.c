/* Usage: crash_holders kill|stop together|apart SEED SHAPE
 *
 * Catches writers while a lock word names them, and kills them or stops them there. When they are
 * apart, each writer is process 1 of its own PID namespace. */
#include "intercept.h"
#include "interrupt.h"
#include "layout.h"
#include "processes.h"
#include "survivors.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SURVIVORS = 2,
    KILLS_PER_ROUND = 9,
    MOST_BATCHES_PER_HOLDER = 32,
    MOST_WAITS_FOR_DEAD = 50, /* Each should end in the takeover of a stripe. */
    PATIENCE_MILLISECONDS = 20,
};

static shape tested;
static uint64_t random_state;
static adder *holders_way;
static unsigned kills;

static struct {
    ledger promises;
    _Atomic uint32_t slot; /* The latest holder's. */
    _Atomic bool caught;
    _Atomic bool escaped;
    _Atomic bool released;
    _Atomic uint32_t dead_slot;
    _Atomic unsigned waits_for_holder;
    _Atomic unsigned waits_for_dead;
} * shared;

static void count_wait(uint32_t holders_slot)
{
    shared->waits_for_holder += holders_slot == shared->slot;
    if (holders_slot == shared->dead_slot)
        EXPECT(++shared->waits_for_dead < MOST_WAITS_FOR_DEAD,
               "nobody takes over from a dead holder");
}

static void freeze_if_holding(void)
{
    if (shared->released || !holds_a_stripe(shared->slot))
        return;
    shared->caught = true;
    while (!shared->released)
        nap();
}

static void add_remove_and_add(mmb_set *set, unsigned index)
{
    const batch removed = batch_at(index);
    add_batch(set, index);
    for (size_t i = 0; i < BATCH_SIZE / 2; i++)
        MUST(mmb_remove_int(set, removed.keys[i], NULL, &err));
    MUST(mmb_remove_ints(set, removed.keys + BATCH_SIZE / 2, BATCH_SIZE / 2, NULL, &err));
    add_batch(set, index);
}

static void write_until_caught(unsigned seed)
{
    mmb_set *set = open_set(MMB_OPEN_WRITE);
    shared->slot = newest_slot();
    /* The first batch is mostly spent on preparing chunks, and would be where most were caught. */
    for (int i = 0; i < MOST_BATCHES_PER_HOLDER && !shared->released; i++) {
        EXPECT(add_next_batch(set, &shared->promises, holders_way), "the round ran out of keys");
        if (i == 0)
            interrupt_often(freeze_if_holding, seed);
    }
    stop_interrupting();
    shared->escaped = true;
    while (!shared->released)
        nap();
    close_set(set);
}

static void release(pid_t holder)
{
    shared->released = true;
    EXPECT(!wait_for_victim(holder), "a holder was killed");
}

/* Returns a child that is frozen with at least one stripe in hand. */
static pid_t catch_holder(adder *way)
{
    holders_way = way;
    for (;;) {
        shared->caught = shared->escaped = shared->released = false;
        const pid_t holder = spawn(write_until_caught, (unsigned)random_below(&random_state, ~0U));
        while (!shared->caught && !shared->escaped) {
            expect_all_running();
            nap();
        }
        if (shared->caught)
            return holder;
        release(holder);
    }
}

static void expect_not_robbed(void)
{
    EXPECT(holds_a_stripe(shared->slot), "a live holder was robbed");
}

static void make_survivors_wait(void)
{
    const unsigned before = shared->waits_for_holder;
    ask_survivors(1);
    while (shared->waits_for_holder == before) {
        expect_all_running();
        expect_not_robbed();
        nap();
    }
}

static void expect_sound_keys_and_count(void)
{
    mmb_set *set = open_set(0);
    expect_keys_and_count(set, tested, &shared->promises);
    expect_sound(set);
    close_set(set);
}

static void start_round(unsigned survivors)
{
    memset(shared, 0, sizeof *shared);
    create_set(tested);
    watch_locks();
    start_survivors(survivors, &shared->promises);
    ask_survivors(1);
    wait_for_survivors();
}

static void kill_holder(adder *way, bool under_waiters)
{
    const pid_t holder = catch_holder(way);
    if (under_waiters)
        make_survivors_wait();
    expect_not_robbed();
    EXPECT(kill(holder, SIGKILL) == 0 && wait_for_victim(holder), "the holder was not killed");
    kills++;
    shared->waits_for_dead = 0;
    shared->dead_slot = shared->slot;
    if (under_waiters)
        return;
    EXPECT(holds_a_stripe(shared->dead_slot), "the kill left no stripe held");
    expect_sound_keys_and_count();
}

/* With survivors, they are waiting at half of the kills and arrive after the others, but for the
 * last, which they find as they seal. With none, the next to open the file finds each. */
static void kill_round(unsigned survivors, bool removes)
{
    adder *const ways[] = {add_singly, add_batch, removes ? add_remove_and_add : add_singly};
    start_round(survivors);
    for (unsigned i = 0; i < KILLS_PER_ROUND - 1; i++) {
        kill_holder(ways[i % 3], survivors > 0 && i % 2 == 0);
        if (survivors > 0) {
            ask_survivors(1);
            wait_for_survivors();
            EXPECT(!holds_a_stripe(shared->dead_slot), "a dead writer still holds a stripe");
            expect_sound_keys_and_count();
        }
        /* A new session gives out the same slots again. */
        shared->dead_slot = 0;
    }
    kill_holder(ways[2], false);
    dismiss_survivors();
    wait_for_all();
    if (survivors == 0)
        close_set(open_set(MMB_OPEN_WRITE));
    expect_sealed_without_scars(tested, &shared->promises);
}

static void test_killing(void)
{
    const bool can_remove = mmb_kind_has(tested.kind, MMB_TRAIT_REMOVES);
    kill_round(SURVIVORS, false);
    kill_round(SURVIVORS, can_remove);
    kill_round(0, can_remove);
    printf("%u kills inside a lock\n", kills);
}

static void expect_writer_and_snapshot_to_give_up(void)
{
    mmb_open_options opening = MMB_OPEN_OPTIONS_INIT;
    opening.flags = MMB_OPEN_WRITE;
    opening.wait.milliseconds = PATIENCE_MILLISECONDS;
    mmb_set *set;
    MUST(mmb_open(SET_PATH, &opening, &set, &err));
    const batch refused = batch_at(MOST_BATCHES - 1);
    mmb_status status = mmb_add_ints(set, refused.keys, BATCH_SIZE, NULL);
    expect_not_robbed();
    EXPECT(status == MMB_ERR_BUSY, "an add beside a stopped holder gave status %d", status);
    close_set(set);

    mmb_build_options merging = MMB_BUILD_OPTIONS_INIT;
    merging.wait.milliseconds = PATIENCE_MILLISECONDS;
    status = mmb_merge("snapshot.mmb", (const char *[]){SET_PATH}, 1, MMB_UNION, &merging, NULL);
    EXPECT(status == MMB_ERR_BUSY, "a snapshot beside a stopped holder gave status %d", status);
}

static void stop_holder(adder *way)
{
    const pid_t holder = catch_holder(way);
    EXPECT(kill(holder, SIGSTOP) == 0 && wait_for_stop(holder), "the holder was not stopped");
    make_survivors_wait();
    expect_writer_and_snapshot_to_give_up();

    /* Readers take no lock. */
    mmb_set *set = open_set(0);
    expect_acknowledged(set, &shared->promises, MOST_BATCHES);
    expect_sound(set);
    close_set(set);

    expect_not_robbed();
    resume(holder);
    release(holder);
    wait_for_survivors();
}

static void test_stopping(void)
{
    start_round(SURVIVORS);
    stop_holder(add_singly);
    stop_holder(add_batch);
    dismiss_survivors();
    wait_for_all();
    expect_sealed();
    expect_first_batches(tested, shared->promises.claimed);
}

int main(int argc, char **argv)
{
    EXPECT(argc == 5, "usage: crash_holders kill|stop together|apart SEED SHAPE");
    if (strcmp(argv[2], "apart") == 0)
        isolate_children();
    random_state = strtoull(argv[3], NULL, 10);
    tested = shape_named(argv[4]);
    shared = shared_memory(sizeof *shared);
    before_wait = count_wait;

    if (strcmp(argv[1], "kill") == 0)
        test_killing();
    else if (strcmp(argv[1], "stop") == 0)
        test_stopping();
    else
        fail("no test is named %s", argv[1]);
    return 0;
}
