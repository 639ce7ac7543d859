/* DNS names, as MMB_KEYS_HOST takes them. */
#ifndef MMB_CORE_HOST_H
#define MMB_CORE_HOST_H

#include <mmbits/keys.h>

#define MMB_MAX_HOST_SIZE 253
#define MMB_MAX_LABEL_SIZE 63

typedef enum mmb_host_form {
    MMB_HOST_MALFORMED,
    MMB_HOST_LOWER_CASE,
    MMB_HOST_HAS_CAPITALS,
} mmb_host_form;

static inline mmb_key mmb_without_last_dot(mmb_key name)
{
    name.size -= name.size > 0 && ((const char *)name.data)[name.size - 1] == '.';
    return name;
}

/* These take a name that has lost its blanks and its last dot. */
mmb_host_form mmb_check_host(mmb_key name);

/* What is wrong with a malformed name, as words to follow it in a message. */
const char *mmb_why_not_a_host(mmb_key name);

#endif
