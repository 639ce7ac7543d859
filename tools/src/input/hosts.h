/* From a host as people write it to the name that the library's rule takes. */
#ifndef TOOLS_INPUT_HOSTS_H
#define TOOLS_INPUT_HOSTS_H

#include <mmbits/keys.h>

#define HOST_NAME_SIZE 256

/* The host of a URL, NAME:PORT or USER@NAME, in punycode. That is part of the key, or is in the
 * buffer. A key that has none comes back as it is, for the library to say what is wrong. */
mmb_key host_of(mmb_key key, char buffer[HOST_NAME_SIZE]);

/* A field of a log, less the label and punctuation around it, as in (NAME): or from=<USER@NAME>, */
mmb_key word_within(mmb_key field);

/* The key that a word of the command line stands for, under any rule. */
mmb_key key_of_word(mmb_key_rule rule, const char *word, char buffer[HOST_NAME_SIZE]);

#endif
