/* Putting a key through the library's parsers, and comparing them with the C library's, or a model.
 */
#ifndef TESTS_FUZZ_KEY_CHECKS_H
#define TESTS_FUZZ_KEY_CHECKS_H

#include <mmbits/keys.h>

void check_key(mmb_key_rule rule, mmb_key key);

#endif
