/* Stands between the library and the system. The linker's --wrap sends here every call that can
 * fail, so the library under test is the one that ships. */
#ifndef FAULTS_CALLS_H
#define FAULTS_CALLS_H

#include <stdbool.h>

/* What becomes of a call: one of these, or an errno to fail with. */
enum {
    CALL_PROCEEDS = 0,
    CALL_IS_SHORT = -1, /* It reads or writes only half. */
};

struct call {
    const char *name;
    int fd;            /* Or -1. */
    const int *faults; /* What could plausibly become of it, ending with 0. */
};

/* Runs before each call but its own, on one thread at a time. */
typedef int call_hook(const struct call *call);

/* Returns the hook that it replaces. Either may be NULL. */
call_hook *calls_set_hook(call_hook *hook);

/* Each number has a boot id of its own. */
extern unsigned calls_boot;

/* Acts as a file system that lacks O_TMPFILE. */
extern bool calls_refuse_unnamed_files;

struct holdings {
    long blocks;
    long mapped_bytes;
    long descriptors;
};

struct holdings calls_holdings(void);

#endif
