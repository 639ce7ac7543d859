/* An open set, for the files that hold its methods. */
#ifndef MMB_PYTHON_SET_H
#define MMB_PYTHON_SET_H

#include "native.h"

struct listing;

struct set {
    struct handle handle; /* Of an mmb_set, or if `follows` of an mmb_follower. */
    PyObject *path;       /* Absolute, as bytes. */
    mmb_open_options options;
    bool follows;
    bool must_reopen;         /* It is a writer that came through a fork, and so can only read. */
    struct listing *listings; /* Those that are open, and so must be closed before the set is. */
};

/* Lends the library's set, or raises. Each enter is followed by a leave. */
mmb_set *set_enter(struct set *self);
void set_leave(struct set *self, mmb_set *set);

PyObject *set_which_many(struct set *self, PyObject *arguments);
PyObject *set_listing(struct set *self, PyObject *none);
void close_listings(struct set *self);

#endif
