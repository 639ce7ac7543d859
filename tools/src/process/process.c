#include "process/process.h"

#include "commands/command.h"
#include "output/message.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <malloc.h>
#include <mmbits/set.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* Made in advance, since a signal handler may not format. */
static char bus_error_message[PATH_MAX + 256];

bool prepare_process(void)
{
    /* If one of these were closed, a file that we open would take its place and get our messages.
     * Opened the wrong way round, each still fails when it is used. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 &&
            open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) != fd)
            return false;

    /* Each thread's own heap would take 64 MiB of the address space. */
    struct rlimit address_space;
    if (getrlimit(RLIMIT_AS, &address_space) == 0 && address_space.rlim_cur != RLIM_INFINITY)
        (void)mallopt(M_ARENA_MAX, 1);

    /* A file size limit is then a failed write, which is reported like any other. */
    return signal(SIGXFSZ, SIG_IGN) != SIG_ERR;
}

void raise_descriptor_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

bool write_all(int fd, const char *data, size_t size)
{
    while (size) {
        ssize_t written = TEMP_FAILURE_RETRY(write(fd, data, size));
        if (written < 0)
            return false;
        data += written;
        size -= (size_t)written;
    }
    return true;
}

/* getrusage is the last resort, since its figure includes what the process held before it ran this
 * program. */
uint64_t peak_memory(void)
{
    static const char label[] = "VmHWM:";
    FILE *status = fopen("/proc/self/status", "re");
    uint64_t kibibytes = 0;
    char line[256];

    if (!status) {
        struct rusage usage;
        return getrusage(RUSAGE_SELF, &usage) == 0 ? (uint64_t)usage.ru_maxrss << 10 : 0;
    }
    while (fgets(line, sizeof line, status))
        if (strncmp(line, label, sizeof label - 1) == 0)
            kibibytes = strtoull(line + sizeof label - 1, NULL, 10);
    fclose(status);
    return kibibytes << 10;
}

static void exit_on_bus_error(int signal_number)
{
    static atomic_flag reported = ATOMIC_FLAG_INIT;
    (void)signal_number;

    /* Every worker faults at once; the first speaks for all. */
    while (atomic_flag_test_and_set(&reported))
        pause();
    ssize_t written = write(STDERR_FILENO, bus_error_message, strlen(bus_error_message));
    (void)written;
    _exit(EXIT_TROUBLE);
}

void blame_bus_errors_on(const char *path)
{
    static bool installed;
    struct sigaction action = {.sa_handler = exit_on_bus_error};
    char name[PATH_MAX];

    escape_text(name, sizeof name, path);
    snprintf(bus_error_message, sizeof bus_error_message,
             "mmbits: %s: the file was truncated while in use, or its disk failed or is "
             "full; replace a file with mv, never with cp\n",
             name);

    /* The library's handler goes on top, and passes on the faults of a ring's commit. */
    if (!installed)
        sigaction(SIGBUS, &action, NULL);
    installed = true;
    mmb_catch_bus_errors();
}
