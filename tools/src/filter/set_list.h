/* The files that filter is to ask, and their names. A call that fails has reported why. */
#ifndef TOOLS_FILTER_SET_LIST_H
#define TOOLS_FILTER_SET_LIST_H

#include "options/parser.h"

#include <sys/stat.h>

struct listed_set {
    char *path;
    char *name; /* Without the folder or .mmb. */
    /* The index of the first set that was the same file at the start, through a link of another
     * name. If there is none, its own. */
    size_t first_link;
    dev_t device;
    ino_t inode; /* Zero if the file is missing, which is left for its opening to report. */
};

/* In the order given. It starts zeroed, and needs set_list_free even after a failure. */
struct set_list {
    struct listed_set *sets;
    size_t count;
};

/* A file that is listed already under the same name is not added again. */
bool set_list_add_file(struct set_list *list, const char *path);

/* The same for each path, but a folder stands for the .mmb files that it has now. */
bool set_list_add_paths(struct set_list *list, struct words paths);

/* That the names can be told apart when they are joined by commas, before a tab. */
bool set_list_check_names(const struct set_list *list);

/* Whether the set's path still leads to the same file as an earlier one. Either may be replaced
 * without the other, so both have to be followed. */
bool set_list_repeats(const struct set_list *list, size_t index);

void set_list_free(struct set_list *list);

#endif
