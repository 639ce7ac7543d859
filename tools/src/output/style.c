#include "output/style.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool colored;

static const char *read_color(const char *text, void *target)
{
    static const char *const names[] = {
        [COLOR_AUTO] = "auto", [COLOR_ALWAYS] = "always", [COLOR_NEVER] = "never"};

    for (enum color_choice choice = COLOR_AUTO; choice <= COLOR_NEVER; choice++) {
        if (strcmp(text, names[choice]) == 0) {
            *(enum color_choice *)target = choice;
            return NULL;
        }
    }
    return "auto, always or never";
}

const struct option_group color_options = {
    "Display",
    (const struct option_spec[]){
        {"color", 0, "WHEN", "auto (the default: on a terminal), always or never", read_color, 0},
        {0},
    },
};

void style_start(enum color_choice choice)
{
    const char *no_color = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    const bool unwanted = (no_color && *no_color) || (terminal && strcmp(terminal, "dumb") == 0);
    colored = choice == COLOR_AUTO ? isatty(STDOUT_FILENO) && !unwanted : choice == COLOR_ALWAYS;
}

const char *style(enum style which)
{
    /* Each begins with a reset, so one style can follow another. */
    static const char *const sequences[] = {
        [STYLE_PLAIN] = "\033[0m",    [STYLE_HEADING] = "\033[0;1m", [STYLE_LABEL] = "\033[0;36m",
        [STYLE_FAINT] = "\033[0;2m",  [STYLE_GOOD] = "\033[0;32m",   [STYLE_WARNING] = "\033[0;33m",
        [STYLE_BAD] = "\033[0;1;31m",
    };
    return colored ? sequences[which] : "";
}
