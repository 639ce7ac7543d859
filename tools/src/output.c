#include "output.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* The stream remembers that it failed, but not why. */
static int first_error;

static bool record(bool succeeded)
{
    if (!succeeded && !first_error)
        first_error = errno;
    return !first_error;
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
