/* A build under way. */
#include "keys.h"
#include "set.h"

/* The file is its parent's to finish or cancel, so a forked child lets go of it untouched. */
static struct handle *own(struct handle *self)
{
    if (handle_crossed_fork(self))
        self->pointer = NULL;
    return self;
}

static mmb_builder *enter(struct handle *self)
{
    if (own(self)->pointer)
        return handle_enter(self);
    PyErr_SetString(PyExc_ValueError,
                    "the builder is closed, or was started by another process; only threads can "
                    "share one");
    return NULL;
}

static PyObject *builder_new(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(keywords))
{
    PyObject *target; /* A path, or None for memory. */
    char *path = NULL;
    mmb_params params;
    mmb_build_options options;
    if (!PyArg_ParseTuple(arguments, "OO&O&", &target, to_params, &params, to_build_options,
                          &options) ||
        (target != Py_None && PyBytes_AsStringAndSize(target, &path, NULL) != 0))
        return NULL;
    mmb_builder *builder;
    mmb_error error;
    WITHOUT_GIL((void)(path ? mmb_build_start(path, &params, &options, &builder, &error)
                            : mmb_build_start_in_memory(&params, &options, &builder, &error)));
    if (!builder)
        return raise_error(&error);
    struct handle *self = handle_new(type, builder, params.keys);
    if (!self)
        mmb_build_cancel(builder);
    return (PyObject *)self;
}

static void builder_dealloc(struct handle *self)
{
    mmb_build_cancel(own(self)->pointer);
    free_object(&self->head);
}

static mmb_status add_slice(void *builder, struct slice slice, mmb_error *error)
{
    return slice.keys ? mmb_build_add_many(builder, slice.keys, slice.count, error)
                      : mmb_build_add_ints(builder, slice.values, slice.count, error);
}

static PyObject *builder_add_many(struct handle *self, PyObject *arguments)
{
    mmb_builder *builder = enter(self);
    if (!builder)
        return NULL;
    PyObject *outcome = call_with_keys(arguments, self->rule, add_slice, builder, NO_RESULTS);
    handle_leave(self);
    return outcome;
}

/* Keeps the GIL, since the library takes this call from one thread at a time. */
static PyObject *builder_add_source(struct handle *self, PyObject *arguments)
{
    const char *path;
    mmb_builder *builder = PyArg_ParseTuple(arguments, "y", &path) ? enter(self) : NULL;
    if (!builder)
        return NULL;
    mmb_error error;
    const mmb_status status = mmb_build_add_source(builder, path, &error);
    handle_leave(self);
    return none_or_raise(status, &error);
}

/* NULL after raising. */
static mmb_builder *take(struct handle *self)
{
    void *builder;
    if (!enter(self))
        return NULL;
    handle_leave(self);
    return handle_detach(self, &builder) ? builder : NULL;
}

static PyObject *builder_finish(struct handle *self, PyObject *Py_UNUSED(none))
{
    mmb_builder *builder = take(self);
    if (!builder)
        return NULL;
    mmb_error error;
    mmb_status status;
    WITHOUT_GIL(status = mmb_build_finish(builder, &error));
    return none_or_raise(status, &error);
}

/* `type` is the package's Set. */
static PyObject *builder_finish_in_memory(struct handle *self, PyObject *type)
{
    mmb_builder *builder = take(self);
    if (!builder)
        return NULL;
    mmb_set *set;
    mmb_error error;
    WITHOUT_GIL((void)mmb_build_finish_in_memory(builder, &set, &error));
    return set_adopt((PyTypeObject *)type, set, &error);
}

static PyObject *builder_cancel(struct handle *self, PyObject *Py_UNUSED(none))
{
    void *builder;
    if (!handle_detach(own(self), &builder))
        return NULL;
    WITHOUT_GIL(mmb_build_cancel(builder));
    Py_RETURN_NONE;
}

static PyMethodDef methods[] = {
    {"add_many", (PyCFunction)builder_add_many, METH_VARARGS, NULL},
    {"add_source", (PyCFunction)builder_add_source, METH_VARARGS, NULL},
    {"finish", (PyCFunction)builder_finish, METH_NOARGS, NULL},
    {"finish_in_memory", (PyCFunction)builder_finish_in_memory, METH_O, NULL},
    {"cancel", (PyCFunction)builder_cancel, METH_NOARGS, NULL},
    {0},
};

PyType_Spec builder_spec = {
    .name = "mmbits._native.Builder",
    .basicsize = sizeof(struct handle),
    .flags = Py_TPFLAGS_DEFAULT,
    .slots = (PyType_Slot[]){{Py_tp_new, builder_new},
                             {Py_tp_dealloc, builder_dealloc},
                             {Py_tp_methods, methods},
                             {0}},
};
