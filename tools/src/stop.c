#include "stop.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>
#include <sys/eventfd.h>
#include <unistd.h>

static atomic_int received;
static int wake_fd = -1;

static void note_signal(int signal_number)
{
    const int saved_errno = errno;
    const eventfd_t one = 1;
    int none = 0;

    atomic_compare_exchange_strong(&received, &none, signal_number);
    ssize_t written = write(wake_fd, &one, sizeof one);
    (void)written;
    errno = saved_errno;
}

static bool catch_unless_ignored(int signal_number)
{
    /* An interrupted write must go on: dedup owes its reader the lines that it has added. */
    struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    struct sigaction inherited;

    return sigaction(signal_number, NULL, &inherited) == 0 &&
           (inherited.sa_handler == SIG_IGN || sigaction(signal_number, &action, NULL) == 0);
}

bool stop_on_signals(void)
{
    wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    return wake_fd >= 0 && catch_unless_ignored(SIGINT) && catch_unless_ignored(SIGTERM) &&
           catch_unless_ignored(SIGHUP) && catch_unless_ignored(SIGPIPE);
}

int stop_signal(void)
{
    return received;
}

int stop_descriptor(void)
{
    return wake_fd;
}

void die_if_stopped(void)
{
    int signal_number = received;
    if (signal_number && signal(signal_number, SIG_DFL) != SIG_ERR)
        raise(signal_number);
}

void defer_suspension(bool defer)
{
    sigset_t signals;

    sigemptyset(&signals);
    sigaddset(&signals, SIGTSTP);
    sigaddset(&signals, SIGTTIN);
    sigaddset(&signals, SIGTTOU);
    sigprocmask(defer ? SIG_BLOCK : SIG_UNBLOCK, &signals, NULL);
}
