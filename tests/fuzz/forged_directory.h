/* The stages of a growing or window filter, made from a few bytes of input. */
#ifndef TESTS_FUZZ_FORGED_DIRECTORY_H
#define TESTS_FUZZ_FORGED_DIRECTORY_H

#include "format/directory.h"
#include "fuzz.h"

/* Lays out valid stages from `first_chunk` on, and may then put any value in any field of a record.
 * Every check is valid. Returns whether the records still keep their rules. */
bool forge_directory(const mmb_header *header, uint64_t first_chunk, struct choices *choices,
                     mmb_stored_directory *stored);

#endif
