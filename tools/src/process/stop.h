/* Putting off signals that would end or suspend a writer at a bad moment. */
#ifndef TOOLS_PROCESS_STOP_H
#define TOOLS_PROCESS_STOP_H

#include <stdbool.h>

/* From here on SIGINT, SIGTERM, SIGHUP and SIGPIPE only ask the command to stop. One that the
 * process was started to ignore stays ignored. On failure errno says why. */
bool stop_on_signals(void);

/* The first such signal to have come, or 0. */
int stop_signal(void);

/* Readable once one has come. Before stop_on_signals it is -1, which poll passes over. */
int stop_descriptor(void);

/* Dies by that signal, if there was one, so that the parent sees the true cause. */
void die_if_stopped(void);

#define EXIT_MESSAGE_SIZE 80

/* A message for standard error, in case one of those signals ends the command at once; NULL for
 * none. It is copied. Only one thread at a time may call this. */
void set_exit_message(const char *message);

/* While it is true, Ctrl-Z and its kin are put off: a process that is suspended inside a lock would
 * hold up every other writer. For a command with one thread. */
void defer_suspension(bool defer);

#endif
