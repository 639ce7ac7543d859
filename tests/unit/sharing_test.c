/* Handles beside one another: states, waits and forks. Locks belong to a handle, so two handles
 * in one process meet as two processes would. */
#include "support.h"

#include <sys/socket.h>
#include <unistd.h>

static void start_with_a_bitmap(void)
{
    enter_scratch();
    BUILD_TEXTS("set", sample_params(MMB_BITMAP), "1");
}

/* A lock that is wrongly kept would otherwise hang the run. */
TestSuite(sharing, .init = start_with_a_bitmap, .fini = remove_scratch, .timeout = 120);

Test(sharing, a_file_is_live_until_its_last_writer_closes)
{
    mmb_set *reader = open_set("set");
    cr_expect_eq(info_of(reader).state, MMB_SEALED);
    mmb_set *first = open_with("set", MMB_OPEN_WRITE);
    cr_expect(info_of(reader).state == MMB_LIVE && info_of(first).state == MMB_LIVE);
    mmb_set *second = open_with("set", MMB_OPEN_WRITE);
    add_int(first, 2);
    close_set(first);
    cr_expect_eq(info_of(reader).state, MMB_LIVE);
    add_int(second, SAMPLE_SPAN - 1);
    cr_expect(has_int(reader, 2) && has_int(reader, SAMPLE_SPAN - 1));
    close_set(second);
    assert_verifies(reader);
    cr_expect_eq(count_members(reader), 3);
    close_set(reader);
}

static void count_unchecked(void *context, const mmb_finding *finding)
{
    cr_expect_not(finding->damaged);
    *(uint64_t *)context += finding->length;
}

Test(sharing, verifying_a_live_file_names_what_it_could_not_check)
{
    mmb_set *writer = open_with("set", MMB_OPEN_WRITE);
    add_int(writer, SAMPLE_SPAN - 1);
    uint64_t unchecked = 0;
    mmb_state state = MMB_SEALED;
    ASSERT_OK(mmb_verify(writer, count_unchecked, &unchecked, &state, &last_error));
    cr_expect(state == MMB_LIVE && unchecked >= 65536);
    close_set(writer);
}

Test(sharing, an_abandoned_file_answers_and_the_next_writer_seals_it)
{
    for (size_t k = 0; k < COUNT_OF(kinds_that_add); k++) {
        const mmb_kind kind = kinds_that_add[k];
        const char *name = mmb_kind_name(kind);
        BUILD_TEXTS(name, sample_params(kind), "1");
        abandon(name);
        cr_expect(file_has(name, "1") && file_has(name, "7"));
        ASSERT_OK(verify_file(name));
        cr_expect_eq(state_of(name), MMB_ABANDONED);

        close_set(open_with(name, MMB_OPEN_WRITE));
        unlink("built");
        BUILD_TEXTS("built", sample_params(kind), "1", "7");
        cr_expect(mmb_kind_has(kind, MMB_TRAIT_GROWS) || same_bytes(name, "built"));
        cr_expect(state_of(name) == MMB_SEALED && file_has(name, "7"));
    }
}

Test(sharing, a_surviving_writer_seals_the_keys_of_a_dead_one)
{
    mmb_set *survivor = open_with("set", MMB_OPEN_WRITE);
    abandon("set");
    cr_expect_eq(state_of("set"), MMB_LIVE);
    close_set(survivor);
    BUILD_TEXTS("built", sample_params(MMB_BITMAP), "1", "7");
    cr_expect(same_bytes("set", "built"));
}

Test(sharing, an_exclusive_writer_holds_up_writers_but_no_reader)
{
    mmb_set *earlier = open_with("set", MMB_OPEN_WRITE);
    mmb_set *exclusive = open_with("set", MMB_OPEN_EXCLUSIVE);
    add_int(exclusive, 2);
    ASSERT_OK(mmb_sync(exclusive, &last_error));
    cr_expect(file_has("set", "2") && has_int(earlier, 2) && state_of("set") == MMB_LIVE);
    ASSERT_OK(verify_file("set"));
    cr_expect_eq(info_of(exclusive).count, 2);

    mmb_set *later = NULL;
    ASSERT_STATUS(open_at_once("set", MMB_OPEN_WRITE, &later), MMB_ERR_BUSY);
    ASSERT_STATUS(open_at_once("set", MMB_OPEN_EXCLUSIVE, &later), MMB_ERR_BUSY);
    cr_expect_null(later);
    ASSERT_STATUS(mmb_add_int(earlier, 3, &last_error), MMB_ERR_BUSY);
    cr_expect(last_error.index == 0 && !has_int(earlier, 3));

    close_set(exclusive);
    add_int(earlier, 3);
    close_set(earlier);
    cr_expect_eq(state_of("set"), MMB_SEALED);
}

Test(sharing, a_close_that_is_busy_keeps_its_keys)
{
    mmb_set *earlier = open_with("set", MMB_OPEN_WRITE);
    add_int(earlier, 2);
    mmb_set *exclusive = open_with("set", MMB_OPEN_EXCLUSIVE);
    ASSERT_STATUS(mmb_close(earlier, &last_error), MMB_ERR_BUSY);
    close_set(exclusive);
    cr_expect(state_of("set") == MMB_SEALED && file_has("set", "2"));
}

static bool give_up(void *calls, const char *path, int64_t waited_milliseconds)
{
    (void)path;
    (void)waited_milliseconds;
    return ++*(unsigned *)calls < 2;
}

static bool close_holder(void *context, const char *path, int64_t waited_milliseconds)
{
    (void)path;
    (void)waited_milliseconds;
    mmb_set **holder = context;
    close_set(*holder);
    *holder = NULL;
    return true;
}

Test(sharing, a_wait_ends_by_time_by_choice_or_with_the_lock)
{
    mmb_set *holder = open_with("set", MMB_OPEN_EXCLUSIVE);
    mmb_set *waiter = NULL;
    mmb_open_options options = MMB_OPEN_OPTIONS_INIT;
    options.flags = MMB_OPEN_WRITE;
    options.wait.milliseconds = 30;
    ASSERT_STATUS(mmb_open("set", &options, &waiter, &last_error), MMB_ERR_BUSY);

    unsigned calls = 0;
    options.wait = (mmb_wait){0, give_up, &calls};
    ASSERT_STATUS(mmb_open("set", &options, &waiter, &last_error), MMB_ERR_BUSY);
    cr_expect_eq(calls, 2);

    options.wait = (mmb_wait){0, close_holder, &holder};
    ASSERT_OK(mmb_open("set", &options, &waiter, &last_error));
    cr_expect(!holder && state_of("set") == MMB_LIVE);
    close_set(waiter);
}

Test(sharing, a_build_refuses_under_a_live_writer_but_not_a_dead_one)
{
    const mmb_params params = sample_params(MMB_BITMAP);
    mmb_set *writer = open_with("set", MMB_OPEN_WRITE);
    ASSERT_STATUS(try_build("set", params, MMB_BUILD_FORCE, "9"), MMB_ERR_BUSY);
    add_int(writer, 2);
    close_set(writer);
    cr_expect(file_has("set", "2") && count_entries(".") == 1);

    abandon("set");
    ASSERT_OK(try_build("set", params, 0, "9"));
    cr_expect(file_has("set", "9") && state_of("set") == MMB_SEALED);
}

static bool finish_pending_build(void *context, const char *path, int64_t waited_milliseconds)
{
    (void)path;
    (void)waited_milliseconds;
    mmb_builder **builder = context;
    if (*builder)
        finish_build(*builder);
    *builder = NULL;
    return true;
}

Test(sharing, a_writer_that_waited_for_a_build_adds_to_the_new_file)
{
    mmb_builder *builder = start_build("set", sample_params(MMB_BITMAP), NULL);
    ASSERT_OK(mmb_build_add(builder, text_key("9"), &last_error));
    mmb_open_options options = MMB_OPEN_OPTIONS_INIT;
    options.flags = MMB_OPEN_WRITE;
    options.wait = (mmb_wait){0, finish_pending_build, &builder};
    mmb_set *writer = NULL;
    ASSERT_OK(mmb_open("set", &options, &writer, &last_error));
    add_int(writer, 2);
    close_set(writer);
    cr_expect(file_has("set", "9") && file_has("set", "2") && !file_has("set", "1"));
}

static bool only_reads(void *set)
{
    bool found = false;
    uint64_t count = 0;
    bool right = mmb_has_int(set, 2, &found, NULL) == MMB_OK && found &&
                 mmb_count(set, &count, NULL) == MMB_OK && count == 2 &&
                 mmb_add_int(set, 3, NULL) != MMB_OK &&
                 mmb_remove_int(set, 2, NULL, NULL) != MMB_OK;
    return mmb_close(set, NULL) == MMB_OK && right;
}

static void check_inherited(uint32_t flags)
{
    mmb_set *writer = open_with("set", flags);
    add_int(writer, 2);
    assert_in_child(only_reads, writer);
    cr_expect(state_of("set") == MMB_LIVE && has_int(writer, 2) && !has_int(writer, 3));

    mmb_set *other = NULL;
    ASSERT_STATUS(open_at_once("set", MMB_OPEN_WRITE, &other),
                  flags == MMB_OPEN_EXCLUSIVE ? MMB_ERR_BUSY : MMB_OK);
    close_set(other);
    cr_expect_eq(state_of("set"), MMB_LIVE);
    close_set(writer);
    cr_expect_eq(state_of("set"), MMB_SEALED);
}

Test(sharing, an_inherited_handle_reads_but_neither_writes_nor_seals_nor_unlocks)
{
    check_inherited(MMB_OPEN_WRITE);
    check_inherited(MMB_OPEN_EXCLUSIVE);
}

/* The writer's child reports that it runs, and lives until the test closes its end of the line. */
static bool die_leaving_a_child(void *context)
{
    const int *line = context;
    close(line[0]);
    mmb_set *set = NULL;
    if (open_at_once("set", MMB_OPEN_EXCLUSIVE, &set) != MMB_OK)
        return false;
    pid_t child = fork();
    char byte = 0;
    if (child == 0)
        _exit(write(line[1], &byte, 1) != 1 || read(line[1], &byte, 1) != 0);
    return child > 0;
}

Test(sharing, a_child_does_not_keep_the_locks_of_its_dead_parent)
{
    int line[2];
    char byte = 0;
    cr_assert_eq(socketpair(AF_UNIX, SOCK_STREAM, 0, line), 0);
    assert_in_child(die_leaving_a_child, line);
    close(line[1]);
    cr_assert_eq(read(line[0], &byte, 1), 1);

    cr_expect_eq(state_of("set"), MMB_ABANDONED);
    close_set(open_with("set", MMB_OPEN_EXCLUSIVE));
    cr_expect_eq(state_of("set"), MMB_SEALED);
    close(line[0]);
}

/* The sanitizers see a slip here: the trailer alone lies in the last unit of disk space. */
Test(sharing, a_file_that_ends_with_a_huge_page_takes_keys)
{
    const int64_t span = (int64_t)(2 * 1024 * 1024 - 4096) * 8;
    mmb_set *set = start_live("set", bitmap_params(0, (uint64_t)span));
    add_int(set, span - 1);
    close_set(set);
    cr_expect(size_of_file("set") == (size_t)2 << 20 && verify_file("set") == MMB_OK);
}
