#include "process/stop.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

static atomic_int received;
static int wake_fd = -1;
static _Atomic(const char *) exit_message;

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

static bool catch_unless_ignored(void (*handler)(int), int flags)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
    struct sigaction action = {.sa_handler = handler, .sa_flags = flags};
    struct sigaction inherited;

    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++)
        if (sigaction(signals[i], NULL, &inherited) != 0 ||
            (inherited.sa_handler != SIG_IGN && sigaction(signals[i], &action, NULL) != 0))
            return false;
    return true;
}

bool stop_on_signals(void)
{
    wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    /* An interrupted write must go on: dedup owes its reader the lines that it has added. */
    return wake_fd >= 0 && catch_unless_ignored(note_signal, SA_RESTART);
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

static void print_exit_message(int signal_number)
{
    const char *message = atomic_exchange(&exit_message, NULL);

    if (message) {
        ssize_t written = write(STDERR_FILENO, message, strlen(message));
        (void)written;
    }
    raise(signal_number);
}

void set_exit_message(const char *message)
{
    /* A handler may be reading the one while the other is written. */
    static char buffers[2][EXIT_MESSAGE_SIZE + sizeof "mmbits: \n"];
    static bool catching;
    char *buffer = buffers[exit_message == buffers[0]];

    if (message)
        snprintf(buffer, sizeof *buffers, "mmbits: %s\n", message);
    exit_message = message ? buffer : NULL;
    /* A command that has put those signals off gets to say more itself. */
    if (message && wake_fd < 0 && !catching)
        catching = catch_unless_ignored(print_exit_message, (int)SA_RESETHAND);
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
