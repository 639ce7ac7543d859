/* Usage: crash_kill_writers SEED
 *
 * Kills writers one after another, beside readers, until every phase has had its share. Each round
 * has a new file of the next shape. Half the rounds have a writer that survives, and in the others
 * each victim inherits the file as the last one left it. */
#include "support.h"
#include "survivors.h"
#include "victim.h"

#include <string.h>

enum {
    LEAST_KILLS = 1000,
    KILLS_PER_PHASE = 120,
    READERS = 2,
    VICTIMS_PER_ROUND = 24,
    BATCHES_PER_VICTIM = 5,
    MOST_ROUNDS = 1000,
};

static struct {
    ledger promises;
    _Atomic unsigned readers_ready;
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

static void write_until_killed(unsigned has_survivor)
{
    enter(OPENING);
    mmb_set *set = open_set(MMB_OPEN_WRITE);
    /* These run beside the victim's own. */
    ask_survivors(2);
    for (int i = 0; i < BATCHES_PER_VICTIM; i++) {
        enter(i == 0 ? PREPARING : ADDING);
        EXPECT(add_next_batch(set, &shared->promises, add_either_way), "the round ran out of keys");
    }
    enter(has_survivor ? CLOSING : SEALING);
    close_set(set);
}

/* The phase with the fewest kills among those that this round has. */
static phase neediest_phase(shape of, bool has_survivor)
{
    const phase phases[] = {OPENING,
                            PREPARING,
                            ADDING,
                            has_survivor ? CLOSING : SEALING,
                            is_dense(of) ? GROWING : ADDING,
                            has_stages(of) ? STAGING : ADDING};
    phase neediest = phases[0];
    for (size_t i = 1; i < sizeof phases / sizeof *phases; i++)
        if (kills_in(phases[i]) < kills_in(neediest))
            neediest = phases[i];
    return neediest;
}

static void play_round(shape of, bool has_survivor)
{
    memset(shared, 0, sizeof *shared);
    create_set(of);
    spawn_many(keep_verifying, READERS);
    while (shared->readers_ready < READERS)
        nap();
    start_survivors(has_survivor, &shared->promises);

    for (int i = 0; i < VICTIMS_PER_ROUND; i++) {
        run_victim(write_until_killed, has_survivor, neediest_phase(of, has_survivor));
        ask_survivors(1);
        wait_for_survivors();
        mmb_set *set = open_set(0);
        expect_keys_and_count(set, of, &shared->promises);
        close_set(set);
    }
    shared->over = true;
    dismiss_survivors();
    wait_for_all();

    /* A survivor seals the file as it leaves. Otherwise this is the repair. */
    if (!has_survivor)
        close_set(open_set(MMB_OPEN_WRITE));
    expect_sealed_without_scars(of, &shared->promises);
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
    for (unsigned round = 0; round < MOST_ROUNDS && !has_enough_kills(); round++) {
        /* Few kinds grow or begin stages more than once a file, so those get more rounds. */
        const shape of = shapes[round / 2 % SHAPES];
        for (int i = 0; i < (is_dense(of) || of.kind == MMB_WINDOW ? 2 : 1); i++)
            play_round(of, round % 2 == 0);
    }
    print_kills();
    EXPECT(has_enough_kills(), "a phase had too few kills");
    return 0;
}
