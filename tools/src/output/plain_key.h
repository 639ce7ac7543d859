/* Printing a key of the input as the library spells it. */
#ifndef TOOLS_OUTPUT_PLAIN_KEY_H
#define TOOLS_OUTPUT_PLAIN_KEY_H

#include "input/work.h"

#include <mmbits/members.h>

/* On a line of its own. The key must be valid under the rule. */
void print_plain_key(struct work *work, const mmb_params *params, mmb_key key);
void print_plain_value(struct work *work, mmb_key_rule rule, int64_t value);

/* On standard output, with no newline: a range as LO-HI, or else the stored key. */
void output_match(const mmb_params *params, const mmb_match *match);

#endif
