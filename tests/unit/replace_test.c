/* When a path comes to name another file, readers can follow it and writers are told. */
#include "support.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static void start_with_two_files(void)
{
    enter_scratch();
    BUILD_TEXTS("set", sample_params(MMB_BITMAP), "1");
    BUILD_TEXTS("new", sample_params(MMB_BLOOM), "2");
}

TestSuite(replace, .init = start_with_two_files, .fini = remove_scratch);

static void move(const char *from, const char *to)
{
    cr_assert_eq(rename(from, to), 0);
}

static void assert_keeps_old(mmb_set *old, mmb_status expected)
{
    mmb_set *fresh = old;
    ASSERT_STATUS(mmb_refresh(old, &fresh, &last_error), expected);
    cr_assert_null(fresh);
    cr_assert(has_int(old, 1));
}

/* Closes the old handle. */
static void assert_follows(mmb_set *old)
{
    mmb_set *fresh = NULL;
    ASSERT_OK(mmb_refresh(old, &fresh, &last_error));
    cr_assert_not_null(fresh);
    cr_expect(has_int(old, 1) && !has_int(old, 2));
    close_set(old);
    cr_expect(has_int(fresh, 2) && !has_int(fresh, 1));
    mmb_set *again = NULL;
    ASSERT_OK(mmb_refresh(fresh, &again, &last_error));
    cr_expect_null(again);
    close_set(fresh);
}

Test(replace, refresh_follows_a_rebuild_but_not_a_change_in_place)
{
    mmb_set *old = open_set("set");
    mmb_set *writer = open_with("set", MMB_OPEN_WRITE);
    add_int(writer, SAMPLE_SPAN - 1);
    close_set(writer);
    assert_keeps_old(old, MMB_OK);
    BUILD_TEXTS("set", sample_params(MMB_BITMAP), "2");
    assert_follows(old);
}

Test(replace, refresh_follows_when_the_old_file_is_kept_under_another_name)
{
    mmb_set *old = open_set("set");
    move("set", "bak");
    assert_keeps_old(old, MMB_ERR_SYSTEM);
    cr_expect_eq(last_error.system_error, ENOENT);
    move("new", "set");
    assert_follows(old);
}

Test(replace, refresh_follows_a_swapped_symbolic_link)
{
    cr_assert(symlink("set", "current") == 0 && symlink("new", "next") == 0);
    mmb_set *old = open_set("current");
    assert_keeps_old(old, MMB_OK);
    move("next", "current");
    assert_follows(old);
}

Test(replace, refresh_follows_a_swapped_link_to_the_folder)
{
    cr_assert(mkdir("release", 0700) == 0 && symlink(".", "current") == 0 &&
              symlink("release", "next") == 0);
    move("new", "release/set");
    mmb_set *old = open_set("current/set");
    move("next", "current");
    assert_follows(old);
}

Test(replace, a_change_of_working_folder_misleads_neither_reader_nor_writer)
{
    mmb_set *old = open_set("set");
    mmb_set *writer = open_with("set", MMB_OPEN_WRITE);
    cr_assert(mkdir("elsewhere", 0700) == 0 && chdir("elsewhere") == 0);
    BUILD_TEXTS("set", sample_params(MMB_BITMAP), "3");
    assert_keeps_old(old, MMB_OK);
    add_int(writer, 4);
    close_set(writer);
    move("../new", "../set");
    assert_follows(old);
}

Test(replace, a_bad_new_file_leaves_the_old_one_answering)
{
    mmb_set *old = open_set("set");
    write_text_file("text", "<html>Service unavailable</html>\n");
    move("text", "set");
    assert_keeps_old(old, MMB_ERR_FOREIGN);

    BUILD_TEXTS("half", sample_params(MMB_BLOOM), "2");
    cr_assert_eq(truncate("half", (off_t)size_of_file("half") / 2), 0);
    move("half", "set");
    assert_keeps_old(old, MMB_ERR_DAMAGED);

    move("new", "set");
    assert_follows(old);
}

Test(replace, a_writer_is_told_and_refreshes_into_a_writer)
{
    mmb_set *old = open_with("set", MMB_OPEN_WRITE);
    move("new", "set");
    ASSERT_STATUS(mmb_add_int(old, 3, &last_error), MMB_ERR_REPLACED);
    cr_expect_eq(last_error.index, 0);
    ASSERT_STATUS(mmb_remove_range(old, (mmb_range){0, 9}, &last_error), MMB_ERR_REPLACED);
    ASSERT_STATUS(mmb_sync(old, &last_error), MMB_ERR_REPLACED);

    mmb_set *fresh = NULL;
    ASSERT_OK(mmb_refresh(old, &fresh, &last_error));
    ASSERT_STATUS(mmb_close(old, &last_error), MMB_ERR_REPLACED);
    add_int(fresh, 3);
    close_set(fresh);
    cr_expect(file_has("set", "2") && file_has("set", "3") && state_of("set") == MMB_SEALED);
}

Test(replace, a_writer_is_told_of_a_move_or_deletion)
{
    mmb_set *moved = open_with("set", MMB_OPEN_WRITE);
    add_int(moved, 3);
    move("set", "bak");
    outwait_lease();
    ASSERT_STATUS(mmb_add_int(moved, 4, &last_error), MMB_ERR_REPLACED);
    ASSERT_STATUS(mmb_close(moved, &last_error), MMB_ERR_REPLACED);
    cr_expect(file_has("bak", "3") && !file_has("bak", "4"));

    mmb_set *deleted = open_with("new", MMB_OPEN_EXCLUSIVE);
    add_int(deleted, 3);
    cr_assert_eq(unlink("new"), 0);
    ASSERT_STATUS(mmb_sync(deleted, &last_error), MMB_ERR_REPLACED);
    ASSERT_STATUS(mmb_close(deleted, &last_error), MMB_ERR_REPLACED);
}

Test(replace, sync_and_close_see_a_move_at_once)
{
    mmb_set *set = open_with("set", MMB_OPEN_WRITE);
    add_int(set, 3);
    move("new", "set");
    ASSERT_STATUS(mmb_sync(set, &last_error), MMB_ERR_REPLACED);
    ASSERT_STATUS(mmb_close(set, &last_error), MMB_ERR_REPLACED);

    set = open_with("set", MMB_OPEN_WRITE);
    add_int(set, 3);
    move("set", "bak");
    ASSERT_STATUS(mmb_close(set, &last_error), MMB_ERR_REPLACED);
}
