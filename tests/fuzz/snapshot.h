/* Copying a filter with stages, which is the only merge that it has. */
#ifndef TESTS_FUZZ_SNAPSHOT_H
#define TESTS_FUZZ_SNAPSHOT_H

#include "questions.h"

/* A snapshot of `set`, which is open on `path`, may be refused if the file is damaged or torn. One
 * that is made is sound, and has the same stages and the same answer for `key`. */
void check_snapshot(mmb_set *set, const char *path, enum health health, mmb_key key);

#endif
