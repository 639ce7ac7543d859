/* An open set, for the files that hold its methods. */
#ifndef MMB_PYTHON_SET_H
#define MMB_PYTHON_SET_H

#include "native.h"

struct listing;

struct set {
    struct handle handle; /* Of an mmb_set, or if `follows` of an mmb_follower. */
    PyObject *path;       /* Absolute, as bytes. NULL for a set that has none. */
    Py_buffer view;       /* Of the bytes that it was opened on, if any. */
    mmb_open_options options;
    bool follows;
    bool must_reopen;         /* It is a writer that came through a fork, and so can only read. */
    struct listing *listings; /* Those that are open, and so must be closed before the set is. */
};

/* Lends the library's set, or raises. Each enter is followed by a leave. */
mmb_set *set_enter(struct set *self);
void set_leave(struct set *self, mmb_set *set);

mmb_key_rule rule_of(const mmb_set *set);

/* The body of a method that makes one call, `call`, with `set` and `error`. */
#define CALL_OR_RAISE(self, call)                                                                  \
    do {                                                                                           \
        mmb_set *set = set_enter(self);                                                            \
        if (!set)                                                                                  \
            return NULL;                                                                           \
        mmb_error error;                                                                           \
        mmb_status status;                                                                         \
        WITHOUT_GIL(status = (call));                                                              \
        set_leave(self, set);                                                                      \
        if (status != MMB_OK)                                                                      \
            return raise_error(&error);                                                            \
    } while (0)

/* Takes over a set that has no path, as an object of `type`. If the set is NULL, raises the error.
 */
PyObject *set_adopt(PyTypeObject *type, mmb_set *set, const mmb_error *error);

PyObject *set_open_buffer(PyTypeObject *type, PyObject *arguments);
PyObject *set_open_fd(PyTypeObject *type, PyObject *arguments);
PyObject *set_from_roaring(PyTypeObject *type, PyObject *arguments);
PyObject *set_merge(PyTypeObject *type, PyObject *arguments);
PyObject *set_merge_count(PyObject *none, PyObject *arguments);
PyObject *set_save(struct set *self, PyObject *arguments);
PyObject *set_serialize(struct set *self, PyObject *arguments);

PyObject *set_which_many(struct set *self, PyObject *arguments);
PyObject *set_listing(struct set *self, PyObject *none);
void close_listings(struct set *self);

#endif
