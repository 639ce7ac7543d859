/* Other tools' files, which may be compressed: telling what they are, and opening the filters. */
#ifndef TOOLS_SETS_FOREIGN_H
#define TOOLS_SETS_FOREIGN_H

#include <mmbits/foreign.h>

/* What to say of another tool's filter that a command cannot use. */
struct description {
    char text[128];
};
struct description describe_read_only(const mmb_traits *traits);

/* For a command that needs an mmbits file. If another tool's or a compressed one is at `path`,
 * this reports what it is and what can be done with it, and returns false. */
bool check_not_foreign(const char *path);

/* The same, for a file that a set would replace. */
bool check_replaces_no_foreign(const char *path);

/* As mmb_foreign_open, but a compressed filter is first unpacked into a file with no name. */
mmb_status open_foreign(const char *path, mmb_key_rule keys, mmb_set **set, mmb_error *error);

#endif
