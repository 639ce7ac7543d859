/* What standard output can show. */
#ifndef TOOLS_OUTPUT_TERMINAL_H
#define TOOLS_OUTPUT_TERMINAL_H

#include <locale.h>
#include <stdbool.h>
#include <stddef.h>

/* COLUMNS if it is set, or else the terminal's width, or else 80. */
size_t terminal_width(void);

/* Whether the user's locale is UTF-8. Otherwise draw in ASCII. */
bool terminal_is_utf8(void);

/* For uselocale, to read text as UTF-8 whatever the user's locale. It is made once, since that
 * opens files. Only one thread at a time may call this. */
locale_t utf8_locale(void);

/* The columns that printable UTF-8 takes. */
size_t text_width(const char *text);

#endif
