/* A build gives its file a name whole or not at all, and replaces only what it may. */
#include "support.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

SCRATCH_SUITE(publish);

/* These two stand in for the C library's in the whole test program. */
static bool syncs_fail;

int fsync(int fd)
{
    errno = EIO;
    return syncs_fail ? -1 : (int)syscall(SYS_fsync, fd);
}

int fdatasync(int fildes)
{
    return fsync(fildes);
}

static mmb_params numbers(void)
{
    return bitmap_params(0, 0);
}

static void build_old_file(void)
{
    BUILD_TEXTS("set", numbers(), "1");
    BUILD_TEXTS("copy", numbers(), "1");
}

static void assert_old_file_is_untouched(void)
{
    cr_assert(same_bytes("set", "copy"));
    cr_assert_eq(count_entries("."), 2, "a file was left behind");
}

static mode_t mode_of(const char *path)
{
    struct stat status;
    cr_assert_eq(lstat(path, &status), 0);
    return status.st_mode;
}

Test(publish, nothing_shows_during_a_build_or_after_a_cancelled_one)
{
    build_old_file();
    mmb_builder *replacing = start_build("set", numbers(), NULL);
    mmb_builder *creating = start_build("new", numbers(), NULL);
    ASSERT_OK(mmb_build_add(replacing, text_key("2"), &last_error));
    ASSERT_OK(mmb_build_add(creating, text_key("2"), &last_error));
    assert_old_file_is_untouched();
    mmb_build_cancel(replacing);
    mmb_build_cancel(creating);
    assert_old_file_is_untouched();
}

Test(publish, a_reader_keeps_the_file_that_it_opened)
{
    build_old_file();
    mmb_set *old = open_set("set");
    BUILD_TEXTS("set", numbers(), "2");
    cr_expect(has_int(old, 1) && !has_int(old, 2));
    cr_expect(file_has("set", "2") && !file_has("set", "1"));
    cr_expect_eq(count_entries("."), 2);
    close_set(old);
}

Test(publish, a_failing_write_leaves_the_old_file)
{
    build_old_file();
    const struct rlimit limit = {1 << 20, 1 << 20};
    cr_assert(signal(SIGXFSZ, SIG_IGN) != SIG_ERR && setrlimit(RLIMIT_FSIZE, &limit) == 0);
    ASSERT_STATUS(try_build("set", numbers(), 0, "0-99999999"), MMB_ERR_SYSTEM);
    cr_expect_eq(last_error.system_error, EFBIG);
    assert_old_file_is_untouched();
}

Test(publish, a_failing_sync_leaves_the_old_file)
{
    build_old_file();
    syncs_fail = true;
    ASSERT_STATUS(try_build("set", numbers(), 0, "2"), MMB_ERR_SYSTEM);
    cr_expect_eq(last_error.system_error, EIO);
    assert_old_file_is_untouched();
}

Test(publish, a_missing_folder_is_reported_at_the_start)
{
    const mmb_params params = numbers();
    mmb_builder *builder = NULL;
    ASSERT_STATUS(mmb_build_start("missing/set", &params, NULL, &builder, &last_error),
                  MMB_ERR_SYSTEM);
    cr_expect_null(builder);
    cr_expect_eq(last_error.system_error, ENOENT);
    assert_message_has("missing");
}

Test(publish, a_new_file_obeys_the_umask_and_a_replaced_one_keeps_its_mode)
{
    umask(027);
    BUILD_TEXTS("set", numbers(), "1");
    cr_expect_eq(mode_of("set"), S_IFREG | 0640);
    cr_assert_eq(chmod("set", 0664), 0);
    BUILD_TEXTS("set", numbers(), "2");
    cr_expect_eq(mode_of("set"), S_IFREG | 0664);
}

Test(publish, symbolic_links_are_followed_even_to_a_missing_file)
{
    cr_assert_eq(mkdir("folder", 0700), 0);
    cr_assert(symlink("folder/inner", "outer") == 0 && symlink("set", "folder/inner") == 0);
    BUILD_TEXTS("outer", numbers(), "1");
    cr_expect(file_has("folder/set", "1"));
    BUILD_TEXTS("outer", numbers(), "2");
    cr_expect(file_has("folder/set", "2"));
    cr_expect(S_ISLNK(mode_of("outer")) && S_ISLNK(mode_of("folder/inner")));
}

Test(publish, a_link_to_an_open_file_is_no_name_to_publish_under)
{
    const int fd = memfd_create("y", MFD_CLOEXEC);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    const mmb_params params = numbers();
    mmb_builder *builder;
    ASSERT_STATUS(mmb_build_start(path, &params, NULL, &builder, &last_error), MMB_ERR_ARGUMENT);
    assert_message_has("stands for an open file");
    cr_expect_null(builder);
    close(fd);
}

Test(publish, only_force_replaces_another_kind_or_rule_or_empties_a_set)
{
    mmb_params addresses = numbers();
    addresses.keys = MMB_KEYS_IP;
    const struct {
        mmb_params params;
        const char *key;
    } builds[] = {
        {bloom_params(MMB_KEYS_INT, 0, 0), "2"}, {addresses, "0.0.0.2"}, {numbers(), NULL}};

    for (size_t i = 0; i < COUNT_OF(builds); i++) {
        build_old_file();
        ASSERT_STATUS(try_build("set", builds[i].params, 0, builds[i].key), MMB_ERR_EXISTS);
        assert_old_file_is_untouched();
        ASSERT_OK(try_build("set", builds[i].params, MMB_BUILD_FORCE, builds[i].key));
        cr_expect_not(same_bytes("set", "copy"));
        cr_assert_eq(unlink("set"), 0);
    }
}

Test(publish, only_force_replaces_a_foreign_file)
{
    write_text_file("set", "notes\n");
    write_text_file("copy", "notes\n");
    ASSERT_STATUS(try_build("set", numbers(), 0, "1"), MMB_ERR_EXISTS);
    assert_old_file_is_untouched();
    ASSERT_OK(try_build("set", numbers(), MMB_BUILD_FORCE, "1"));
    cr_expect(file_has("set", "1"));
}

Test(publish, another_size_or_an_empty_old_set_needs_no_force)
{
    ASSERT_OK(try_build("set", numbers(), 0, NULL));
    ASSERT_OK(try_build("set", numbers(), 0, NULL));
    ASSERT_OK(try_build("set", numbers(), 0, "1"));
    ASSERT_OK(try_build("set", bitmap_params(-9, 10), 0, "-1"));
    cr_expect(file_has("set", "-1"));
}

Test(publish, not_even_force_replaces_a_folder_or_a_pipe)
{
    cr_assert(mkdir("folder", 0700) == 0 && mkfifo("pipe", 0600) == 0);
    cr_expect_neq(try_build("folder", numbers(), MMB_BUILD_FORCE, "1"), MMB_OK);
    cr_expect_neq(try_build("pipe", numbers(), MMB_BUILD_FORCE, "1"), MMB_OK);
    cr_expect(S_ISDIR(mode_of("folder")) && S_ISFIFO(mode_of("pipe")));
}

Test(publish, a_foreign_file_that_appears_during_the_build_is_kept)
{
    mmb_builder *builder = start_build("set", numbers(), NULL);
    ASSERT_OK(mmb_build_add(builder, text_key("1"), &last_error));
    write_text_file("set", "notes\n");
    write_text_file("copy", "notes\n");
    ASSERT_STATUS(mmb_build_finish(builder, &last_error), MMB_ERR_EXISTS);
    assert_old_file_is_untouched();
}

static bool cancel_first_build(void *context, const char *path, int64_t waited_milliseconds)
{
    (void)path;
    (void)waited_milliseconds;
    mmb_builder **first = context;
    mmb_build_cancel(*first);
    *first = NULL;
    return true;
}

Test(publish, a_build_locks_out_another_but_no_reader)
{
    build_old_file();
    mmb_builder *first = start_build("set", numbers(), NULL);
    ASSERT_STATUS(try_build("set", numbers(), MMB_BUILD_FORCE, "2"), MMB_ERR_BUSY);
    cr_expect(file_has("set", "1"));

    mmb_build_options options = MMB_BUILD_OPTIONS_INIT;
    options.wait = (mmb_wait){MMB_WAIT_FOREVER, cancel_first_build, &first};
    mmb_builder *second = start_build("set", numbers(), &options);
    cr_expect_null(first);
    mmb_build_cancel(second);
}
