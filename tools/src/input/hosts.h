/* From a host as people write it to the name that the library's rule takes. */
#ifndef TOOLS_INPUT_HOSTS_H
#define TOOLS_INPUT_HOSTS_H

#include <mmbits/keys.h>

#define HOST_NAME_SIZE 256

static inline bool takes_names(mmb_key_rule rule)
{
    return rule == MMB_KEYS_HOST || rule == MMB_KEYS_DOMAIN;
}

/* The host of a URL, NAME:PORT or USER@NAME, in punycode. That is part of the key, or is in the
 * buffer. A key that has none comes back as it is, for the library to say what is wrong. */
mmb_key host_of(mmb_key key, char buffer[HOST_NAME_SIZE]);

/* As host_of, for a key to store under MMB_KEYS_DOMAIN, which may also be .NAME or *.NAME. Only if
 * `may_be_signed` is -NAME an exception. Any other name that starts with a hyphen gets the plus
 * sign that tells the library so. */
mmb_key domain_entry_of(mmb_key key, bool may_be_signed, char buffer[HOST_NAME_SIZE]);

/* A field of a log, less the label and punctuation around it, as in (NAME): or from=<USER@NAME>, */
mmb_key word_within(mmb_key field);

/* The key that a word of the command line stands for, under any rule. */
mmb_key key_of_word(mmb_key_rule rule, const char *word, char buffer[HOST_NAME_SIZE]);

#endif
