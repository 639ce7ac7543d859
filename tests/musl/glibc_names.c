/* Debian has LMDB and libmd only as built for glibc. Their static libraries link with musl, given
 * these few names that glibc's headers put in place of the standard ones. */
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
int __fprintf_chk(FILE *file, int level, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const int size = vfprintf(file, format, arguments);
    va_end(arguments);
    return size;
}

int __sprintf_chk(char *text, int level, size_t room, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const int size = vsprintf(text, format, arguments);
    va_end(arguments);
    return size;
}

ssize_t __read_chk(int fd, void *bytes, size_t size, size_t room)
{
    return read(fd, bytes, size);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
