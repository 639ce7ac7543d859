/* A copy of an exact set or a static filter, with its header fields and payload changed, and every
 * checksum right. */
#ifndef TESTS_FUZZ_IMMUTABLE_FORGERY_H
#define TESTS_FUZZ_IMMUTABLE_FORGERY_H

#include "forged_file.h"

/* It is `sound` if the input asks for no change. */
struct forged_file immutable_forgery_make(const char *original_path, struct choices *choices);

/* Changes the payload in place and leaves the checksums, as a stray write would. */
void immutable_forgery_scribble(const struct forged_file *file, struct choices *choices);

#endif
