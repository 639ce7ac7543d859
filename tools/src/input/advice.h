/* Naming the options that would read an input. Advice comes of trying them on some of its lines, so
 * that following it works. */
#ifndef TOOLS_INPUT_ADVICE_H
#define TOOLS_INPUT_ADVICE_H

#include "input/record_format.h"
#include "input/syntax.h"

/* For an invalid line of a list or log, which starts at `line` within `text`. The fix may come out
 * empty, and then the result is whether skipping such lines would leave any. */
bool advise_on_line(const struct syntax *syntax, mmb_key text, const char *line,
                    char fix[REASON_SIZE]);

/* For the start of an input that is being read as whole lines of text: what it looks like instead,
 * and the options for that. False if it may well be such lines. */
bool guess_options(mmb_key text, char guess[REASON_SIZE]);

struct shell_word {
    char text[320];
};

/* In quotes if a shell needs them. What does not fit is left out. */
struct shell_word shell_word(mmb_key text);

#endif
