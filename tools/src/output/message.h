/* Standard error. Keys and file names may hold anything, so every message is made safe for a
 * terminal here. Any thread may call these. */
#ifndef TOOLS_OUTPUT_MESSAGE_H
#define TOOLS_OUTPUT_MESSAGE_H

#include <mmbits/base.h>

#define PRINTF_LIKE __attribute__((format(printf, 1, 2)))

/* One line, after "mmbits: ". */
PRINTF_LIKE void notify(const char *format, ...);

/* The same for a failure. These return false, so that a caller can report and fail at once. */
PRINTF_LIKE bool complain(const char *format, ...);
/* The library's message, and the option that would help. A wait that a signal cut short needs none.
 */
bool complain_of(const mmb_error *error);

/* mmb_escape, for a string. */
void escape_text(char *buffer, size_t capacity, const char *text);

/* Draws a line that the next call here replaces; "" just erases it. For terminals only. */
void show_status(const char *text);

#endif
