/* The lines of plain lists of hosts, of hosts files and of adblock lists, in any mixture. */
#ifndef TOOLS_INPUT_LINES_HOST_LISTS_H
#define TOOLS_INPUT_LINES_HOST_LISTS_H

#include <mmbits/keys.h>

/* What an input has shown itself to be so far. An adblock rule such as example.org/ads/ or ads.js
 * looks like a URL or a name, and only this tells it from one. It never goes back. */
enum list_style {
    LIST_PLAIN,
    LIST_MIXED,   /* It has had an adblock rule or comment, so it has no URLs. */
    LIST_ADBLOCK, /* It has had a header such as [Adblock Plus 2.0], so it has no bare names. */
};

enum host_line {
    HOST_LINE_COMMENT,
    HOST_LINE_KEY,   /* One name or URL, valid or not. */
    HOST_LINE_NAMES, /* Those of a hosts file, between blanks. */
    HOST_LINE_RULE,  /* An adblock rule that does not simply block a host. */
};

/* Takes a line that has no comment after a blank and is not empty, and narrows it to its keys. */
enum host_line read_host_line(enum list_style *style, mmb_key *line);

/* The style after these lines, as read_host_line would leave it. */
enum list_style style_after(enum list_style style, const char *text, size_t size);

/* Whether a hosts file has this name for the machine's own sake, and not to block it. */
bool is_local_name(mmb_key name);

#endif
