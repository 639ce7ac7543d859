/* Printing a key of the input on a line of its own, spelled as the exact counter spells it. */
#ifndef TOOLS_OUTPUT_PLAIN_KEY_H
#define TOOLS_OUTPUT_PLAIN_KEY_H

#include "input/work.h"

#include <mmbits/params.h>

/* The key must be valid under the rule. */
void print_plain_key(struct work *work, const mmb_params *params, mmb_key key);
void print_plain_value(struct work *work, mmb_key_rule rule, int64_t value);

#endif
