/* Every key rule but `bytes` trims blanks, which would make different binary keys equal. The
 * library cannot tell binary from text in an unknown encoding, but Python has a type for each. */
#ifndef MMB_PYTHON_TRIMMING_H
#define MMB_PYTHON_TRIMMING_H

#include "native.h"

/* Whether the key has a blank at an end, and is more than ASCII text. It needs no GIL. */
bool may_be_trimmed_binary(mmb_key key);

/* Whether the key has a blank at an end, and holds a zero byte or is not UTF-8. */
bool is_trimmed_binary(mmb_key key);

void describe_trimming(mmb_error *error, size_t index);

#endif
