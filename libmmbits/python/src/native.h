/* mmbits._native: the public C API with Python's objects. Names, defaults and documentation are
 * the business of the Python files around it. */
#ifndef MMB_PYTHON_NATIVE_H
#define MMB_PYTHON_NATIVE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <mmbits/mmbits.h>
#include <string.h>

/* Done at the start: a handle may fail to close as Python exits, when nothing can be imported. */
bool load_errors(void);

/* Logs why a follower keeps its old file. It takes the GIL. */
void report_refusal(void *context, const mmb_error *why);

/* Raises the library's error, unless a signal's handler has raised one during a wait. NULL. */
PyObject *raise_error(const mmb_error *error);

/* Raises, and returns false. */
static inline bool refuse(PyObject *type, const char *message)
{
    PyErr_SetString(type, message);
    return false;
}

/* Calls a function of the package. `format` is that of a tuple for Py_BuildValue. */
PyObject *call_python(const char *module, const char *function, const char *format, ...);

static inline PyObject *none_or_raise(mmb_status status, const mmb_error *error)
{
    return status == MMB_OK ? Py_NewRef(Py_None) : raise_error(error);
}

#define WITHOUT_GIL(statement)                                                                     \
    do {                                                                                           \
        PyThreadState *thread = PyEval_SaveThread();                                               \
        statement;                                                                                 \
        PyEval_RestoreThread(thread);                                                              \
    } while (0)

/* For "O&" in PyArg_ParseTuple. Strings are borrowed from the arguments. */
int to_u64(PyObject *object, void *u64);
int to_wait(PyObject *milliseconds, void *wait);
int to_params(PyObject *tuple, void *params);
int to_build_options(PyObject *tuple, void *options);

/* From a tuple, which lends its strings. PyArg_ParseTuple frees `items` if it fails later on, and
 * otherwise the caller does, with PyMem_Free. */
struct array {
    void *items;
    size_t count;
};
int to_strings(PyObject *tuple, void *array); /* Of const char *, from bytes. */
int to_nodes(PyObject *tuple, void *array);   /* Of mmb_node, from names and weights. */

PyObject *from_params(const mmb_params *params);
PyObject *from_info(const mmb_info *info, const mmb_wide_count *count);
PyObject *from_stage(const mmb_stage *stage);
PyObject *from_count(const mmb_wide_count *count); /* None if it is not known. */
PyObject *from_value(mmb_wide_value value, mmb_key_rule rule);
PyObject *from_range(const mmb_wide_range *range, mmb_key_rule rule);

/* Takes over the item, which is NULL if making it raised. Any failure clears *list. */
void append(PyObject **list, PyObject *item);

/* An object around one of the library's handles. Its fields belong to whoever holds the GIL. */
struct handle {
    PyObject head;
    void *pointer; /* NULL once closed. */
    mmb_key_rule rule;
    size_t calls;        /* Those that are using it without the GIL. */
    unsigned long forks; /* As `forks_so_far` was when `calls` last made sense. */
};

/* Rises in each forked child. */
extern unsigned long forks_so_far;

/* Whether this is the first use in a forked child, where other threads' calls are gone. */
bool handle_crossed_fork(struct handle *handle);

/* These raise if it is closed. Each enter is followed by a leave. */
void *handle_enter(struct handle *handle);
static inline void handle_leave(struct handle *handle)
{
    handle->calls--;
}

/* Takes the pointer, which may be NULL already, to close it. Raises if a call is using it. */
bool handle_detach(struct handle *handle, void **pointer);

/* NULL on failure; the caller then still owns the pointer. */
struct handle *handle_new(PyTypeObject *type, void *pointer, mmb_key_rule rule);

/* The last step in deallocating an object of any type here. */
void free_object(PyObject *object);

extern PyType_Spec set_spec;
extern PyTypeObject *set_type;
extern PyType_Spec listing_spec;
extern PyTypeObject *listing_type;
extern PyType_Spec builder_spec;
extern PyType_Spec estimator_spec;
extern PyType_Spec ring_spec;
extern PyMethodDef file_functions[];
extern PyMethodDef ring_functions[];
extern PyMethodDef stream_functions[];

#endif
