/* Usage: crash_aftermath count|length
 *
 * Stages interleavings after a writer's death that random kills would seldom meet. */
#include "intercept.h"
#include "layout.h"
#include "processes.h"
#include "support.h"
#include "survivors.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void die(int signal_number)
{
    (void)signal_number;
    raise(SIGKILL);
}

/* A removal lowers the count and then the cell. The store to the cell is made to fault. */
static void die_within_a_removal(unsigned number)
{
    (void)number;
    mmb_set *set = open_set(MMB_OPEN_WRITE);
    const batch present = batch_at(0);
    MUST(mmb_remove_int(set, present.keys[0], NULL, &err));
    EXPECT(signal(SIGSEGV, die) != SIG_ERR &&
               mprotect(mapped_payload(set).start, (size_t)getpagesize(), PROT_READ) == 0,
           "cannot protect the payload");
    MUST(mmb_remove_int(set, present.keys[1], NULL, &err));
}

static void expect_count(mmb_set *set)
{
    uint64_t count;
    const unsigned members = count_found(set, 0);
    EXPECT(members == BATCH_SIZE - 1, "the writer did not die within its second removal");
    MUST(mmb_count(set, &count, &err));
    EXPECT(count == members, "the count is %" PRIu64 ", not %u", count, members);
}

/* Whoever comes next must not trust a dead writer's count, or leave it for readers to trust. */
static void succeed_dead_writer(uint32_t flags, unsigned survivors)
{
    static ledger unused;
    mmb_set *set = open_set(MMB_OPEN_WRITE);
    add_batch(set, 0);
    close_set(set);
    start_survivors(survivors, &unused);
    EXPECT(wait_for_victim(spawn(die_within_a_removal, 0)), "the writer was not killed");

    set = open_set(flags);
    expect_count(set);
    close_set(set);
    dismiss_survivors();
    wait_for_all();

    close_set(open_set(MMB_OPEN_WRITE));
    set = open_set(0);
    expect_count(set);
    close_set(set);
}

static void test_count(void)
{
    for (unsigned survivors = 0; survivors <= 1; survivors++) {
        succeed_dead_writer(MMB_OPEN_EXCLUSIVE, survivors);
        succeed_dead_writer(MMB_OPEN_WRITE, survivors);
        succeed_dead_writer(0, survivors);
    }
}

static void die_at_sync(system_call call)
{
    if (call == CALL_SYNC)
        raise(SIGKILL);
}

static void die_while_growing(unsigned number)
{
    (void)number;
    mmb_set *set = open_set(MMB_OPEN_WRITE);
    around_call = die_at_sync;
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
    create_set(shape_named("bitmap"));
    if (strcmp(argv[1], "count") == 0)
        test_count();
    else if (strcmp(argv[1], "length") == 0)
        test_length();
    else
        fail("no test is named %s", argv[1]);
    expect_sealed();
    return 0;
}
