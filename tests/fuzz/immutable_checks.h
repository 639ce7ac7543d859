/* What is done alike to a forged exact set and to a forged static filter. */
#ifndef TESTS_FUZZ_IMMUTABLE_CHECKS_H
#define TESTS_FUZZ_IMMUTABLE_CHECKS_H

#include "forged_file.h"
#include "questions.h"

/* A sanitizer does not watch mappings, so it is told of the bytes that fill the last page. The set
 * must then be closed with close_set. */
void forbid_tail(const mmb_set *set);
void close_set(mmb_set *set);

/* Verifies the set, which may fail only if `known` allows for damage. */
enum health health_of(mmb_set *set, enum health known);

/* The same on a handle of its own, so that another's queries are the first to touch each chunk. */
enum health health_of_file(const struct forged_file *file);

/* The pieces of a dump cover the file, and find no fault in one that verifies. */
void check_dissection(const struct forged_file *file, enum health health);

#endif
