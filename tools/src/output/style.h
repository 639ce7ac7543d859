/* Colour on standard output. It only ever repeats what the words say. */
#ifndef TOOLS_OUTPUT_STYLE_H
#define TOOLS_OUTPUT_STYLE_H

#include "options/parser.h"

enum color_choice {
    COLOR_AUTO, /* On a terminal, unless NO_COLOR is set or TERM is dumb. */
    COLOR_ALWAYS,
    COLOR_NEVER,
};

/* --color, which fills an enum color_choice. */
extern const struct option_group color_options;

/* Until this is called there is no colour. */
void style_start(enum color_choice choice);

enum style {
    STYLE_PLAIN, /* Ends any other. */
    STYLE_HEADING,
    STYLE_LABEL,
    STYLE_FAINT,
    STYLE_GOOD,
    STYLE_WARNING,
    STYLE_BAD,
};

/* The sequence that starts a style, or "" without colour. */
const char *style(enum style which);

#endif
