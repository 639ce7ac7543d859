/* Usage: crash_kill_writers SEED
 *
 * Kills writers one after another, beside readers, until every phase has had its share. Each round
 * has a new file of the next kind. Half the rounds have a writer that survives, and in the others
 * each victim inherits the file as the last one left it. */
#include "support.h"
#include "victim.h"

#include <inttypes.h>
#include <string.h>

enum {
    LEAST_KILLS = 1000,
    KILLS_PER_PHASE = 120,
    KINDS = 4,
    READERS = 2,
    VICTIMS_PER_ROUND = 24,
    BATCHES_PER_VICTIM = 5,
    MOST_ROUNDS = 1000,
};

static struct {
    ledger promises;
    _Atomic unsigned readers_ready;
    _Atomic unsigned survivor_asked; /* In batches. */
    _Atomic unsigned survivor_added;
    _Atomic bool over;
} * shared;

static void keep_verifying(unsigned number)
{
    (void)number;
    shared->readers_ready++;
    do {
        mmb_set *set = open_set(0);
        expect_acknowledged(set, &shared->promises, 2 * BATCHES_PER_VICTIM);
        expect_sound(set);
        close_set(set);
        nap();
    } while (!shared->over);
}

static void survive(unsigned number)
{
    (void)number;
    mmb_set *set = open_set(MMB_OPEN_WRITE);
    while (!shared->over) {
        if (shared->survivor_added < shared->survivor_asked) {
            EXPECT(add_next_batch(set, &shared->promises), "the round ran out of keys");
            shared->survivor_added++;
        }
        nap();
    }
    close_set(set);
}

static void expect_survivor_to_carry_on(void)
{
    shared->survivor_asked++;
    while (shared->survivor_added < shared->survivor_asked) {
        expect_all_running();
        nap();
    }
}

static void write_until_killed(unsigned has_survivor)
{
    enter(OPENING);
    mmb_set *set = open_set(MMB_OPEN_WRITE);
    /* These run beside the victim's own. */
    shared->survivor_asked += 2;
    enter(ADDING);
    for (int i = 0; i < BATCHES_PER_VICTIM; i++)
        EXPECT(add_next_batch(set, &shared->promises), "the round ran out of keys");
    enter(has_survivor ? CLOSING : SEALING);
    close_set(set);
}

/* For when no writer is at work. A batch that was cut short may be there in part. */
static void expect_keys_and_count(mmb_kind kind)
{
    mmb_set *set = open_set(0);
    expect_acknowledged(set, &shared->promises, MOST_BATCHES);
    if (is_exact(kind)) {
        uint64_t members = 0;
        for (unsigned i = 0; i < shared->promises.claimed; i++)
            members += count_found(set, i);
        uint64_t count;
        MUST(mmb_count(set, &count, &err));
        EXPECT(count == members, "the count is %" PRIu64 ", not %" PRIu64, count, members);
    }
    close_set(set);
}

/* Where a second add changes nothing, doing the lost work again must leave no trace of a kill. */
static void expect_no_scars(mmb_kind kind)
{
    mmb_set *set = open_set(MMB_OPEN_WRITE);
    for (unsigned i = 0; i < shared->promises.claimed; i++)
        if (!shared->promises.acknowledged[i])
            add_batch(set, i);
    close_set(set);
    expect_offline_bytes(kind, shared->promises.claimed);
}

/* The phase with the fewest kills among those that this round has. */
static phase neediest_phase(mmb_kind kind, bool has_survivor)
{
    const phase phases[] = {OPENING, ADDING, has_survivor ? CLOSING : SEALING,
                            is_exact(kind) ? GROWING : ADDING};
    phase neediest = phases[0];
    for (size_t i = 1; i < sizeof phases / sizeof *phases; i++)
        if (kills_in(phases[i]) < kills_in(neediest))
            neediest = phases[i];
    return neediest;
}

static void play_round(mmb_kind kind, bool has_survivor)
{
    memset(shared, 0, sizeof *shared);
    create_set(kind);
    spawn_many(keep_verifying, READERS);
    while (shared->readers_ready < READERS)
        nap();
    if (has_survivor) {
        spawn(survive, 0);
        expect_survivor_to_carry_on();
    }

    for (int i = 0; i < VICTIMS_PER_ROUND; i++) {
        run_victim(write_until_killed, has_survivor, neediest_phase(kind, has_survivor));
        if (has_survivor)
            expect_survivor_to_carry_on();
        expect_keys_and_count(kind);
    }
    shared->over = true;
    wait_for_all();

    /* A survivor seals the file as it leaves. Otherwise this is the repair. */
    if (!has_survivor)
        close_set(open_set(MMB_OPEN_WRITE));
    expect_sealed();
    expect_keys_and_count(kind);
    if (kind == MMB_BLOOM || kind == MMB_BITMAP)
        expect_no_scars(kind);
}

static bool has_enough_kills(void)
{
    for (phase of = OPENING; of <= SEALING; of++)
        if (kills_in(of) < KILLS_PER_PHASE)
            return false;
    return kills_in_all() >= LEAST_KILLS;
}

int main(int argc, char **argv)
{
    EXPECT(argc == 2, "usage: crash_kill_writers SEED");
    victims_start(argv[1]);
    shared = shared_memory(sizeof *shared);
    for (unsigned round = 0; round < MOST_ROUNDS && !has_enough_kills(); round++)
        play_round((mmb_kind)(MMB_BLOOM + round / 2 % KINDS), round % 2 == 0);
    print_kills();
    EXPECT(has_enough_kills(), "a phase had too few kills");
    return 0;
}
