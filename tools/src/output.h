/* Standard output, buffered. After one write fails, all return false and output_close reports it.
 * Only one thread at a time may call these. */
#ifndef TOOLS_OUTPUT_H
#define TOOLS_OUTPUT_H

#include "message.h"

/* Makes each output_write one system call, so that processes that append to one file do not split
 * each other's lines. Call before any output. */
void output_unbuffer(void);

bool output_write(const void *data, size_t size);
PRINTF_LIKE bool output_format(const char *format, ...);
bool output_flush(void);

/* False after reporting that some output was lost. */
bool output_close(void);

#endif
