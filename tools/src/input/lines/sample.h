/* A few lines of an input, and where their keys turn out to be. */
#ifndef TOOLS_INPUT_LINES_SAMPLE_H
#define TOOLS_INPUT_LINES_SAMPLE_H

#include "input/syntax.h"

#define MOST_SAMPLE_LINES 64

/* Trimmed, without their comments, and none empty. */
struct sample {
    size_t count;
    mmb_key lines[MOST_SAMPLE_LINES];
};

struct sample take_sample(const struct syntax *syntax, mmb_key text, size_t most);

/* Appends the line above `line`, unless that opens the text and so may be a header. */
void add_line_before(const struct syntax *syntax, mmb_key text, const char *line,
                     struct sample *sample);

/* How many lines have what resembles a key of this rule, where the syntax says. */
size_t count_keyed_lines(const struct syntax *syntax, mmb_key_rule rule,
                         const struct sample *sample);

bool has_split_range(const struct syntax *syntax, mmb_key line);

/* Whether the last line has an address and then a netmask, or the other end of its range. */
bool has_range_in_two_fields(const struct sample *sample, bool *is_mask);

struct column {
    char delimiter;    /* Zero for blanks, and a newline for the whole line. */
    unsigned field;    /* From 1. Zero if there is no such column. */
    mmb_key key;       /* In the first line. */
    bool all_are_keys; /* That line is a list of them. */
};

/* The leftmost field that has a key of the syntax's rule in every line. */
struct column find_column(const struct syntax *syntax, const struct sample *sample);

/* If one line is a CSV header above a column of such keys, its name for that. Otherwise empty. */
mmb_key find_column_name(mmb_key_rule rule, const struct sample *sample);

/* The delimiter of CSV under which most lines have the same number of cells, or zero. */
char find_table_delimiter(const struct sample *sample);

#endif
