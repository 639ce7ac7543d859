/* The calls of system.h. */
#include "support.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

SCRATCH_SUITE(system);

Test(system, the_cpu_count_follows_affinity)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    cr_assert_eq(sched_setaffinity(0, sizeof one, &one), 0);
    cr_expect_eq(mmb_cpu_count(), 1);
}

Test(system, an_empty_tmpdir_is_unset)
{
    setenv("TMPDIR", "elsewhere", 1);
    cr_expect_str_eq(mmb_temp_dir(), "elsewhere");
    setenv("TMPDIR", "", 1);
    cr_expect_str_eq(mmb_temp_dir(), "/var/tmp");
    unsetenv("TMPDIR");
    cr_expect_str_eq(mmb_temp_dir(), "/var/tmp");
}

Test(system, a_temporary_file_has_no_name)
{
    int fd;
    char byte = 0;
    ASSERT_OK(mmb_temp_file(".", &fd, &last_error));
    cr_expect_eq(count_entries("."), 0);
    cr_expect_eq(fcntl(fd, F_GETFD), FD_CLOEXEC);
    cr_expect(write(fd, "x", 1) == 1 && pread(fd, &byte, 1, 0) == 1 && byte == 'x');
    close(fd);
}

Test(system, a_missing_folder_is_named)
{
    int fd = 0;
    setenv("TMPDIR", "missing", 1);
    ASSERT_STATUS(mmb_temp_file(NULL, &fd, &last_error), MMB_ERR_SYSTEM);
    cr_expect_eq(fd, -1);
    cr_expect_eq(last_error.system_error, ENOENT);
    assert_message_has("in missing");
}

Test(system, escaping_leaves_only_printable_utf8)
{
    static const char *const cases[][2] = {
        {"", ""},
        {"caf\xc3\xa9 \xe2\x80\xa6 \xf0\x9f\x8c\x8d", "caf\xc3\xa9 \xe2\x80\xa6 \xf0\x9f\x8c\x8d"},
        {"\t\n\x1b[2J\x7f", "\\t\\x0a\\x1b[2J\\x7f"},
        {"\xc2\x9b", "\\xc2\\x9b"},
        {"\xe2\x80\xa8\xe2\x80\xa9", "\\xe2\\x80\\xa8\\xe2\\x80\\xa9"},
        {"\xc0\xaf \xed\xa0\x80 \xe2\x82", "\\xc0\\xaf \\xed\\xa0\\x80 \\xe2\\x82"},
        {"\\x1b", "\\x1b"},
    };
    char out[64];
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const size_t size = strlen(cases[i][0]);
        mmb_escape(out, 4 * size + 1, cases[i][0], size);
        cr_expect_str_eq(out, cases[i][1]);
    }
    mmb_escape(out, sizeof out, "a\0b", 3);
    cr_expect_str_eq(out, "a\\x00b");
}

Test(system, escaping_never_cuts_an_escape)
{
    char out[8] = "intact";
    mmb_escape(out, 0, "\n\n", 2);
    cr_expect_str_eq(out, "intact");
    mmb_escape(out, sizeof out, "\n\n", 2);
    cr_expect_str_eq(out, "\\x0a");
}
