/* Values as text. */
#ifndef TOOLS_OUTPUT_FORMAT_H
#define TOOLS_OUTPUT_FORMAT_H

#include <mmbits/keys.h>

#define VALUE_TEXT_SIZE (sizeof "-9223372036854775808")
#define RANGE_TEXT_SIZE (2 * VALUE_TEXT_SIZE)

/* An address under MMB_KEYS_IP, otherwise an integer, which is unsigned under MMB_KEYS_UINT. These
 * need the room above, write no terminator, and return the end of the text. */
char *format_value(char *out, mmb_key_rule rule, int64_t value);
char *format_range(char *out, mmb_key_rule rule, mmb_range range);

/* Each value and a newline, in at most VALUE_TEXT_SIZE bytes apiece. */
char *format_lines(char *out, mmb_key_rule rule, const int64_t *values, size_t count);

struct short_text {
    char text[RANGE_TEXT_SIZE];
};

/* Such as "1,500,000", in any locale. */
struct short_text format_count(uint64_t count);

/* As format_value, but an integer has its digits grouped. */
struct short_text format_readable(mmb_key_rule rule, int64_t value);

/* Such as "1.5 MiB". */
struct short_text format_size(double bytes);

#endif
