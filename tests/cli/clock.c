/* A library to preload, which stops the real-time clock at the milliseconds since 1970 in the file
 * that CLOCK_FILE names. It reads that at every call, so a test can step a running command's clock.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved. */
int clock_gettime(clockid_t clock, struct timespec *now)
{
    if (clock != CLOCK_REALTIME)
        return (int)syscall(SYS_clock_gettime, clock, now);

    char text[32];
    const char *path = getenv("CLOCK_FILE");
    FILE *file = path ? fopen(path, "re") : NULL;
    if (!file || !fgets(text, sizeof text, file))
        abort();
    fclose(file);
    const long long milliseconds = strtoll(text, NULL, 10);
    *now = (struct timespec){milliseconds / 1000, milliseconds % 1000 * 1000000};
    return 0;
}
