/* A file that is overwritten in place gives errors, never the other file's answers. */
#include "static_support.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    CHUNK_BITS = 65536 * 8
};

TestSuite(overwrite, .init = enter_scratch, .fini = remove_scratch, .timeout = 120);

static mmb_params larger(mmb_params params)
{
    params.capacity *= 2;
    params.span *= 2;
    return params;
}

static void assert_every_query_fails(mmb_set *set)
{
    const mmb_key keys[] = {text_key("1"), text_key("2")};
    const int64_t values[] = {1, 2};
    mmb_answer answers[2];
    mmb_info info = MMB_INFO_INIT;
    mmb_state state;
    uint64_t count;
    bool found;
    ASSERT_STATUS(mmb_has(set, keys[0], &found, &last_error), MMB_ERR_REPLACED);
    assert_message_has("overwritten");
    ASSERT_STATUS(mmb_has_int(set, 1, &found, &last_error), MMB_ERR_REPLACED);
    ASSERT_STATUS(mmb_has_many(set, keys, 2, answers, &last_error), MMB_ERR_REPLACED);
    ASSERT_STATUS(mmb_has_ints(set, values, 2, answers, &last_error), MMB_ERR_REPLACED);
    ASSERT_STATUS(mmb_count(set, &count, &last_error), MMB_ERR_REPLACED);
    ASSERT_STATUS(mmb_get_info(set, &info, &last_error), MMB_ERR_REPLACED);
    ASSERT_STATUS(mmb_verify(set, NULL, NULL, &state, &last_error), MMB_ERR_REPLACED);
}

static void check_reader(mmb_params params, mmb_params next, bool truncating)
{
    unlink("set");
    unlink("next");
    BUILD_TEXTS("set", params, "1");
    BUILD_TEXTS("next", next, "2");
    mmb_set *old = open_set("set");
    cr_assert(has_int(old, 1));
    copy_file("next", "set", truncating);
    assert_every_query_fails(old);

    mmb_set *fresh = NULL;
    ASSERT_OK(mmb_refresh(old, &fresh, &last_error));
    cr_assert(fresh && has_int(fresh, 2) && !has_int(fresh, 1));
    close_set(old);
    close_set(fresh);
}

Test(overwrite, a_reader_of_any_kind_fails_and_a_refresh_opens_the_new_file)
{
    for (size_t k = 0; k < COUNT_OF(kinds_that_add); k++) {
        const mmb_kind kind = kinds_that_add[k];
        const mmb_params params = sample_params(kind);
        check_reader(params, larger(params), true);
        check_reader(params, larger(params), false);
        check_reader(params, params, true);
    }
}

/* Only the digest tells the two headers apart. */
Test(overwrite, a_reader_of_a_static_filter_fails_though_the_new_one_has_the_same_shape)
{
    const mmb_params params = static_params(MMB_KEYS_INT, 20);
    check_reader(params, params, true);
    check_reader(params, params, false);
    check_reader(params, static_params(MMB_KEYS_INT, 32), false);
}

/* With every chunk checked, one text key has a path of its own for each size. */
static void check_fastest_queries(mmb_params params)
{
    static const char text[200] = "key";
    BUILD_TEXTS("set", params, "1");
    BUILD_TEXTS("next", larger(params), "2");
    mmb_set *old = open_with("set", MMB_OPEN_BULK);
    cr_assert(has_text(old, "1") && has_text(old, "1"));
    copy_file("next", "set", false);
    for (size_t size = 1; size <= sizeof text; size++) {
        bool found = true;
        ASSERT_STATUS(mmb_has(old, (mmb_key){text, size}, &found, &last_error), MMB_ERR_REPLACED);
        cr_assert_not(found);
    }
    close_set(old);
}

Test(overwrite, the_fastest_queries_fail_too)
{
    check_fastest_queries(bloom_params(MMB_KEYS_BYTES, 1000, 0.01));
}

Test(overwrite, the_fastest_queries_of_a_static_filter_fail_too)
{
    check_fastest_queries(static_params(MMB_KEYS_BYTES, 20));
}

static void check_writer(mmb_kind kind, const char *source, bool truncating)
{
    mmb_set *writer = start_live("set", sample_params(kind));
    add_int(writer, 1);
    copy_file("set", "older", true);
    for (int64_t value = 2; value < 100; value++)
        add_int(writer, value * 4096);

    copy_file(source, "set", truncating);
    ASSERT_STATUS(mmb_add_int(writer, 4097, &last_error), MMB_ERR_REPLACED);
    cr_assert_neq(state_of("set"), MMB_LIVE, "the writer kept its locks");
    ASSERT_STATUS(mmb_sync(writer, &last_error), MMB_ERR_REPLACED);
    ASSERT_STATUS(mmb_close(writer, &last_error), MMB_ERR_REPLACED);
    cr_assert(same_bytes("set", source), "a writer changed the copy of %s", source);

    close_set(open_with("set", MMB_OPEN_WRITE));
    cr_assert(file_has("set", "1") && verify_file("set") == MMB_OK);
}

Test(overwrite, a_writer_fails_and_leaves_what_was_put_there)
{
    for (size_t k = 0; k < COUNT_OF(kinds_that_add); k++) {
        const mmb_kind kind = kinds_that_add[k];
        unlink("same");
        unlink("larger");
        BUILD_TEXTS("same", sample_params(kind), "1");
        BUILD_TEXTS("larger", larger(sample_params(kind)), "1");
        for (int truncating = 0; truncating < 2; truncating++) {
            check_writer(kind, "same", truncating);
            check_writer(kind, "larger", truncating);
            check_writer(kind, "older", truncating);
        }
    }
}

Test(overwrite, a_reader_does_not_take_a_trailer_for_members_of_a_longer_bitmap)
{
    BUILD_TEXTS("set", sample_params(MMB_BITMAP), "1", "1000000");
    BUILD_TEXTS("shorter", sample_params(MMB_BITMAP), "2");
    mmb_set *old = open_set("set");
    cr_assert(has_int(old, 1000000));
    copy_file("shorter", "set", false);
    mmb_set *writer = open_with("set", MMB_OPEN_WRITE);

    bool found = true;
    ASSERT_STATUS(mmb_has_int(old, CHUNK_BITS, &found, &last_error), MMB_ERR_REPLACED);
    cr_assert_not(found);
    assert_every_query_fails(old);
    mmb_set *fresh = NULL;
    ASSERT_OK(mmb_refresh(old, &fresh, &last_error));
    cr_assert(fresh && count_members(fresh) == 1);
    close_set(fresh);
    close_set(old);
    close_set(writer);
}

Test(overwrite, a_second_writer_does_not_hide_a_rollback_from_the_first)
{
    mmb_set *first = start_live("set", sample_params(MMB_BITMAP));
    add_int(first, 1);
    copy_file("set", "older", true);
    add_int(first, CHUNK_BITS);
    copy_file("older", "set", false);

    mmb_set *second = open_with("set", MMB_OPEN_WRITE);
    for (int64_t value = 2; value < CHUNK_BITS; value += 1000)
        add_int(second, value);
    outwait_lease();
    ASSERT_STATUS(mmb_add_int(first, CHUNK_BITS + 1, &last_error), MMB_ERR_REPLACED);
    ASSERT_STATUS(mmb_close(first, &last_error), MMB_ERR_REPLACED);
    close_set(second);
    ASSERT_OK(verify_file("set"));
}

/* As if the rest of the file had been copied after its first page. */
static void copy_torn(const char *early, const char *late, const char *to)
{
    char page[4096];
    copy_file(late, to, true);
    const int from = open(early, O_RDONLY);
    const int into = open(to, O_WRONLY);
    cr_assert(read(from, page, sizeof page) == sizeof page &&
              write(into, page, sizeof page) == sizeof page && close(from) + close(into) == 0);
}

Test(overwrite, a_torn_copy_that_is_put_back_under_an_idle_writer_is_sound)
{
    BUILD_TEXTS("set", sample_params(MMB_BITMAP), "1");
    mmb_set *idle = open_with("set", MMB_OPEN_WRITE);
    copy_file("set", "early", true);
    add_int(idle, 2);
    copy_torn("early", "set", "backup");
    copy_file("backup", "set", true);

    mmb_set *next = NULL;
    cr_assert(file_has("set", "1") && verify_file("set") == MMB_OK);
    ASSERT_STATUS(open_at_once("set", MMB_OPEN_WRITE, &next), MMB_ERR_BUSY);
    assert_message_has("overwritten under a writer");
    ASSERT_STATUS(mmb_close(idle, &last_error), MMB_ERR_REPLACED);
    close_set(open_with("set", MMB_OPEN_WRITE));
    cr_assert(file_has("set", "1") && verify_file("set") == MMB_OK);
}

Test(overwrite, a_copy_made_during_removals_recovers_if_the_file_grew_or_was_reopened)
{
    for (int round = 0; round < 16; round++) {
        const bool reopens = round > 0;
        unlink("set");
        BUILD_TEXTS("set", sample_params(MMB_BITMAP), "1", "2", "3");
        mmb_set *writer = open_with("set", MMB_OPEN_WRITE);
        cr_assert(remove_int(writer, 2));
        copy_file("set", "early", true);
        if (reopens) {
            close_set(writer);
            writer = open_with("set", MMB_OPEN_WRITE);
        } else {
            add_int(writer, SAMPLE_SPAN - 1);
        }
        cr_assert(remove_int(writer, 3));
        copy_torn("early", "set", "backup");
        close_set(writer);

        copy_file("backup", "set", true);
        close_set(open_with("set", MMB_OPEN_WRITE));
        cr_assert(file_has("set", "1") && verify_file("set") == MMB_OK);
    }
}

static bool bus_errors_are_handled(void)
{
    struct sigaction action;
    cr_assert_eq(sigaction(SIGBUS, NULL, &action), 0);
    return action.sa_handler != SIG_DFL;
}

Test(overwrite, truncation_is_an_error_once_the_handler_is_asked_for)
{
    signal(SIGBUS, SIG_DFL);
    BUILD_TEXTS("set", sample_params(MMB_BLOOM), "1");
    mmb_set *reader = open_set("set");
    mmb_set *writer = open_with("set", MMB_OPEN_WRITE);
    add_int(writer, 2);
    cr_assert(has_int(reader, 1));
    cr_assert_not(bus_errors_are_handled());

    mmb_catch_bus_errors();
    cr_assert_eq(truncate("set", 0), 0);
    assert_every_query_fails(reader);
    ASSERT_STATUS(mmb_add_int(writer, 3, &last_error), MMB_ERR_REPLACED);
    ASSERT_STATUS(mmb_close(writer, &last_error), MMB_ERR_REPLACED);
    close_set(reader);
    cr_assert_eq(size_of_file("set"), 0);
}

static void exit_quietly(int number)
{
    _exit(number != SIGBUS);
}

static bool fault_in_another_mapping(void *unused)
{
    (void)unused;
    signal(SIGBUS, exit_quietly);
    mmb_catch_bus_errors();
    const int fd = open("empty", O_RDWR | O_CREAT, 0600);
    const volatile char *page = mmap(NULL, 1, PROT_READ, MAP_SHARED, fd, 0);
    if (page != MAP_FAILED)
        (void)*page;
    return false;
}

Test(overwrite, a_fault_in_another_mapping_goes_to_the_earlier_handler)
{
    BUILD_TEXTS("set", sample_params(MMB_BLOOM), "1");
    mmb_set *set = open_set("set");
    assert_in_child(fault_in_another_mapping, NULL);
    close_set(set);
}
