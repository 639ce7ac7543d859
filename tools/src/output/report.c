#include "output/report.h"

#include "output/message.h"
#include "output/style.h"

#include <stdlib.h>

#define LABEL_WIDTH 16

void print_label(const char *label)
{
    output_format("%s%-*s%s", style(STYLE_LABEL), LABEL_WIDTH, label, style(STYLE_PLAIN));
}

bool report_json(json_t *value)
{
    /* Fifteen digits print a rate as it was typed. */
    char *text = json_dumps(value, JSON_INDENT(2) | JSON_REAL_PRECISION(15));

    json_decref(value);
    if (!text)
        return complain("out of memory");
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
