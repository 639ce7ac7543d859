/* Facts on standard output: as labelled lines for people, or as JSON for programs. */
#ifndef TOOLS_OUTPUT_REPORT_H
#define TOOLS_OUTPUT_REPORT_H

#include "output/stdout.h"
#include "output/style.h"

#include <jansson.h>

/* Pads the label, so that what follows lines up. */
void print_label(const char *label);
#define PRINT_FIELD(label, ...) (print_label(label), output_format(__VA_ARGS__))

/* A bar in brackets, of which this share is filled. */
void print_bar(double share, enum style color);

/* Prints the value and releases it. False after reporting that memory ran out, as NULL means. */
bool report_json(json_t *value);

/* An integer of any size, for report_json. NULL if memory runs out. */
json_t *json_of_digits(const char *digits);

/* Returns the array with the item at its end. If either is NULL, or memory runs out, it releases
 * both and returns NULL. */
json_t *with_item(json_t *array, json_t *item);
/* The same for an object and the members of another. */
json_t *with_members(json_t *object, json_t *more);

#endif
