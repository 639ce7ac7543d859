#include "native.h"

unsigned long forks_so_far;

bool handle_crossed_fork(struct handle *handle)
{
    if (handle->forks == forks_so_far)
        return false;
    handle->forks = forks_so_far;
    handle->calls = 0;
    return true;
}

void *handle_enter(struct handle *handle)
{
    if (!handle->pointer) {
        PyErr_SetString(PyExc_ValueError, "the handle is closed");
        return NULL;
    }
    handle->calls++;
    return handle->pointer;
}

bool handle_detach(struct handle *handle, void **pointer)
{
    if (handle->calls > 0) {
        PyErr_SetString(PyExc_RuntimeError, "another thread is using the handle");
        return false;
    }
    *pointer = handle->pointer;
    handle->pointer = NULL;
    return true;
}

struct handle *handle_new(PyTypeObject *type, void *pointer, mmb_key_rule rule)
{
    struct handle *handle = (struct handle *)PyType_GenericAlloc(type, 0);
    if (handle) {
        handle->pointer = pointer;
        handle->rule = rule;
        handle->forks = forks_so_far;
    }
    return handle;
}

void free_object(PyObject *object)
{
    PyTypeObject *type = Py_TYPE(object);
    const freefunc release = (freefunc)PyType_GetSlot(type, Py_tp_free);
    release(object);
    Py_DECREF(type);
}
