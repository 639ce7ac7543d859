/* Usage: crash_aftermath count|length
 *
 * Stages interleavings after a writer's death that random kills would seldom meet. */
#include "intercept.h"
#include "processes.h"
#include "support.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>

static system_call fatal_call;

static void die_at_fatal_call(system_call call)
{
    if (call == fatal_call)
        raise(SIGKILL);
}

/* Opening reserves disk space for the first of these, but not for the second. */
static const int64_t far_apart[] = {0, 1 << 24};

static void die_between_two_removals(unsigned number)
{
    (void)number;
    mmb_set *set = open_set(MMB_OPEN_WRITE);
    fatal_call = CALL_ALLOCATE;
    around_call = die_at_fatal_call;
    MUST(mmb_remove_ints(set, far_apart, 2, NULL, &err));
}

/* Whoever keeps the turn must not leave a dead writer's stale count for readers to trust. */
static void test_count(void)
{
    mmb_set *set = open_set(MMB_OPEN_WRITE);
    MUST(mmb_add_ints(set, far_apart, 2, &err));
    close_set(set);
    EXPECT(wait_for_victim(spawn(die_between_two_removals, 0)), "the writer was not killed");

    set = open_set(MMB_OPEN_EXCLUSIVE);
    uint64_t members;
    uint64_t count;
    MUST(mmb_count_range(set, (mmb_range){0, far_apart[1]}, &members, &err));
    EXPECT(members == 1, "the writer did not die between its removals");
    MUST(mmb_count(set, &count, &err));
    EXPECT(count == members, "the count is %" PRIu64 ", not %" PRIu64, count, members);
    close_set(set);
}

static void die_while_growing(unsigned number)
{
    (void)number;
    mmb_set *set = open_set(MMB_OPEN_WRITE);
    fatal_call = CALL_SYNC;
    around_call = die_at_fatal_call;
    add_batch(set, 0);
}

static unsigned looks;

/* Each time that the reader asks for the length, the file is too long for a sealed one. Before and
 * after, it is sealed with the very same state word. */
static void grow_and_repair_around_look(system_call call)
{
    if (call != CALL_GET_LENGTH)
        return;
    around_call = NULL;
    if (looks++ % 2 == 0)
        EXPECT(wait_for_victim(spawn(die_while_growing, 0)), "the writer was not killed");
    else
        close_set(open_set(MMB_OPEN_WRITE));
    /* Opening has three such looks, and the last is the one that counts. */
    if (looks < 2 * 3)
        around_call = grow_and_repair_around_look;
}

static void test_length(void)
{
    around_call = grow_and_repair_around_look;
    close_set(open_set(0));
    EXPECT(looks > 0, "the reader never asked for the length");
}

int main(int argc, char **argv)
{
    EXPECT(argc == 2, "usage: crash_aftermath count|length");
    create_set(MMB_BITMAP);
    if (strcmp(argv[1], "count") == 0)
        test_count();
    else if (strcmp(argv[1], "length") == 0)
        test_length();
    else
        fail("no test is named %s", argv[1]);
    expect_sealed();
    return 0;
}
