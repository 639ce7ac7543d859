/* Usage: crash_kill_builds SEED
 *
 * Kills builds that replace a file under a reader. The file has two versions with different keys,
 * and each build makes the one that is not there. */
#include "support.h"
#include "victim.h"

#include <glob.h>

enum {
    KILLS_PER_PHASE_AND_SHAPE = 20,
    BATCHES_PER_VERSION = 16,
    MOST_VICTIMS = 5000,
};

static const char *const versions[] = {"0.mmb", "1.mmb"};
static shape built;
static _Atomic bool *over;

static void build_version(const char *path, unsigned version)
{
    build_offline(path, built, version * BATCHES_PER_VERSION, BATCHES_PER_VERSION);
}

static void build_until_killed(unsigned version)
{
    enter(BUILDING);
    build_version(SET_PATH, version);
}

static void keep_following(unsigned number)
{
    (void)number;
    mmb_set *set = open_set(0);
    do {
        mmb_set *fresh;
        MUST(mmb_refresh(set, &fresh, &err));
        if (fresh) {
            close_set(set);
            set = fresh;
        }
        EXPECT(expect_sound(set) == MMB_SEALED, "a built file is not sealed");
        const unsigned first = count_found(set, 0) == BATCH_SIZE ? 0 : BATCHES_PER_VERSION;
        for (unsigned i = 0; i < BATCHES_PER_VERSION; i++)
            expect_batch(set, first + i);
        nap();
    } while (!*over);
    close_set(set);
}

static void expect_no_litter(void)
{
    glob_t found;
    EXPECT(glob(".[!.]*", 0, NULL, &found) == GLOB_NOMATCH, "a temporary file was left behind");
    globfree(&found);
}

static void kill_builds(unsigned quota)
{
    build_version(versions[0], 0);
    build_version(versions[1], 1);
    build_version(SET_PATH, 0);
    *over = false;
    spawn(keep_following, 0);

    unsigned old = 0;
    for (int i = 0; kills_in(BUILDING) < quota || kills_in(PUBLISHING) < quota; i++) {
        EXPECT(i < MOST_VICTIMS, "a phase had too few kills");
        const phase target = kills_in(BUILDING) < kills_in(PUBLISHING) ? BUILDING : PUBLISHING;
        const bool killed = run_victim(build_until_killed, !old, target);
        if (same_bytes(SET_PATH, versions[!old]))
            old = !old;
        else
            EXPECT(killed && same_bytes(SET_PATH, versions[old]), "the file is not whole");
    }
    *over = true;
    wait_for_all();

    /* A kill between naming the draft and renaming it leaves a name for the next build to clear. */
    build_version(SET_PATH, old);
    expect_no_litter();
}

int main(int argc, char **argv)
{
    EXPECT(argc == 2, "usage: crash_kill_builds SEED");
    victims_start(argv[1]);
    over = shared_memory(sizeof *over);
    for (unsigned i = 0; i < SHAPES; i++) {
        built = shapes[i];
        kill_builds((i + 1) * KILLS_PER_PHASE_AND_SHAPE);
    }
    print_kills();
    return 0;
}
