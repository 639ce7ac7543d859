#include "output/stdout.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* The stream remembers that it failed, but not why. */
static int first_error;

static bool record(bool succeeded)
{
    if (!succeeded && !first_error)
        first_error = errno;
    return !first_error;
}

static bool is_open_as(int fd, const struct stat *file)
{
    struct stat opened;
    return fstat(fd, &opened) == 0 && opened.st_dev == file->st_dev &&
           opened.st_ino == file->st_ino;
}

bool check_input_not_output(const struct stat *file, const char *name)
{
    if (!S_ISREG(file->st_mode) || !is_open_as(STDOUT_FILENO, file))
        return true;
    return complain("%s: is also the output; write to another file", name);
}

bool check_set_not_output(const char *path)
{
    struct stat file;
    if (stat(path, &file) != 0)
        return true;
    /* A file of no bytes has nothing to damage, and its user needs to hear why it is empty. */
    if (S_ISREG(file.st_mode) && file.st_size > 0 && is_open_as(STDERR_FILENO, &file))
        return false;
    return check_input_not_output(&file, path);
}

void output_unbuffer(void)
{
    setvbuf(stdout, NULL, _IONBF, 0);
}

bool output_write(const void *data, size_t size)
{
    return !first_error && record(fwrite(data, 1, size, stdout) == size);
}

bool output_format(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    bool written = !first_error && record(vprintf(format, values) >= 0);
    va_end(values);
    return written;
}

bool output_flush(void)
{
    return record(fflush(stdout) == 0);
}

bool output_close(void)
{
    /* The library's threads block signals, so a write on one of them did not end the process. */
    if (first_error == EPIPE)
        raise(SIGPIPE);
    return record(fclose(stdout) == 0) ||
           complain("cannot write to standard output: %s", strerror(first_error));
}
