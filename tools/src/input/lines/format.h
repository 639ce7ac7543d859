/* What lines_format and fields_format keep between blocks. */
#ifndef TOOLS_INPUT_LINES_FORMAT_H
#define TOOLS_INPUT_LINES_FORMAT_H

#include "input/lines/split.h"

struct lines_state {
    struct line_context next; /* For the next block. */
    bool has_guessed;         /* At the options that were meant. */
};

#endif
