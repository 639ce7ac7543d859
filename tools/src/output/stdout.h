/* Standard output, buffered. After one write fails, all return false and output_close reports it.
 * Only one thread at a time may call these. */
#ifndef TOOLS_OUTPUT_STDOUT_H
#define TOOLS_OUTPUT_STDOUT_H

#include "output/message.h"

#include <sys/stat.h>

/* False after reporting that `file` is standard output, which the command would read back. */
bool check_input_not_output(const struct stat *file, const char *name);
/* The same for a set or a ring, which output would damage. So would a message: if the file is
 * standard error, this is false with no report. A missing file is left for its opening to report.
 */
bool check_set_not_output(const char *path);

/* Makes each output_write one system call, so that processes that append to one file do not split
 * each other's lines. Call before any output. */
void output_unbuffer(void);

bool output_write(const void *data, size_t size);
PRINTF_LIKE bool output_format(const char *format, ...);
bool output_flush(void);

/* False after reporting that some output was lost. */
bool output_close(void);

#endif
