/* The lines of plain lists of hosts, of hosts files and of adblock lists, in any mixture. */
#ifndef TOOLS_INPUT_LINES_HOST_LISTS_H
#define TOOLS_INPUT_LINES_HOST_LISTS_H

#include <mmbits/keys.h>

enum host_line {
    HOST_LINE_COMMENT,
    HOST_LINE_KEY,   /* One name or URL, valid or not. */
    HOST_LINE_NAMES, /* Those of a hosts file, between blanks. */
    HOST_LINE_RULE,  /* An adblock rule that does not simply block a host. */
};

/* Takes a line that has no comment after a blank and is not empty, and narrows it to its keys.
 *
 * The rule example.org/ads/ looks like a URL, and only the lines before it show that it is none.
 * *in_adblock_list says that they have, and is set if this one does. */
enum host_line read_host_line(bool *in_adblock_list, mmb_key *line);

/* Whether one of these lines would set it. */
bool shows_adblock_list(const char *text, size_t size);

/* Whether a hosts file has this name for the machine's own sake, and not to block it. */
bool is_local_name(mmb_key name);

#endif
