#include "output/report.h"

#include "output/message.h"
#include "output/terminal.h"

#include <stdlib.h>
#include <string.h>

#define LABEL_WIDTH 16

void print_label(const char *label)
{
    output_format("%s%-*s%s", style(STYLE_LABEL), LABEL_WIDTH, label, style(STYLE_PLAIN));
}

void print_bar(double share, enum style color)
{
    const int width = 20;
    const bool utf8 = terminal_is_utf8();
    int drawn = 0;

    output_format("[%s", style(color));
    for (; drawn < width && drawn + 1 <= share * width + 0.5; drawn++)
        output_format("%s", utf8 ? "█" : "#");
    output_format("%s%s", style(STYLE_PLAIN), style(STYLE_FAINT));
    for (; drawn < width; drawn++)
        output_format("%s", utf8 ? "·" : ".");
    output_format("%s]", style(STYLE_PLAIN));
}

/* jansson's integers end at 2^63, so a wider one travels as a string. It starts with a NUL, as no
 * other of ours can, and loses that and its quotes once it is written. */
json_t *json_of_digits(const char *digits)
{
    return json_sprintf("%c%s", '\0', digits);
}

static void unquote_digits(char *text)
{
    static const char opening[] = "\"\\u0000";

    while ((text = strstr(text, opening))) {
        const char *digits = text + strlen(opening);
        const size_t size = strcspn(digits, "\"");
        const char *rest = digits + size + 1;

        memmove(text, digits, size);
        memmove(text + size, rest, strlen(rest) + 1);
    }
}

bool report_json(json_t *value)
{
    /* Fifteen digits print a rate as it was typed. */
    char *text = json_dumps(value, JSON_INDENT(2) | JSON_REAL_PRECISION(15));

    json_decref(value);
    if (!text)
        return complain("out of memory");
    unquote_digits(text);
    output_format("%s\n", text);
    free(text);
    return true;
}

json_t *with_item(json_t *array, json_t *item)
{
    if (json_array_append_new(array, item) == 0)
        return array;
    json_decref(array);
    return NULL;
}

json_t *with_members(json_t *object, json_t *more)
{
    if (json_object_update_new(object, more) == 0)
        return object;
    json_decref(object);
    return NULL;
}
