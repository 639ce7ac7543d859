/* Reading text as UTF-8, whatever the user's locale. */
#ifndef TOOLS_OUTPUT_UTF8_H
#define TOOLS_OUTPUT_UTF8_H

#include <locale.h>

/* For uselocale. It is made once, since that opens files. Only one thread at a time may call this.
 */
locale_t utf8_locale(void);

#endif
