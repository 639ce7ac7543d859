/* An input as text: UTF-16 becomes UTF-8, lines that all end in CR alone end in LF, and what is
 * plainly no text is refused by name. Any other bytes pass as they are. */
#ifndef TOOLS_INPUT_TEXT_H
#define TOOLS_INPUT_TEXT_H

#include "input/source.h"

#include <iconv.h>

struct text_source {
    struct source *source;
    struct lookahead encoded;
    struct lookahead decoded;
    bool is_utf16;
    iconv_t converter;
    bool has_cr_endings;
};

/* Waits for the first line. These calls fail as the source's do, and leave the cause in it. Call
 * text_close either way. The struct must not move meanwhile. */
bool text_open(struct text_source *text, struct source *source);
ssize_t text_read(struct text_source *text, char *buffer, size_t size);
/* Accepts a struct that is zeroed or closed. */
void text_close(struct text_source *text);

#endif
