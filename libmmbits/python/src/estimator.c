/* An estimator, for the Spark build. Only one thread ever has one. */
#include "keys.h"

static PyObject *estimator_new(PyTypeObject *type, PyObject *arguments,
                               PyObject *Py_UNUSED(keywords))
{
    mmb_params params;
    mmb_estimator *estimator;
    mmb_error error;
    if (!PyArg_ParseTuple(arguments, "O&", to_params, &params))
        return NULL;
    if (mmb_estimator_new(&params, &estimator, &error) != MMB_OK)
        return raise_error(&error);
    struct handle *self = handle_new(type, estimator, params.keys);
    if (!self)
        mmb_estimator_free(estimator);
    return (PyObject *)self;
}

static void estimator_dealloc(struct handle *self)
{
    mmb_estimator_free(self->pointer);
    free_object(&self->head);
}

static mmb_status add_slice(void *estimator, struct slice slice, mmb_error *error)
{
    return slice.keys ? mmb_estimator_add_many(estimator, slice.keys, slice.count, error)
                      : mmb_estimator_add_ints(estimator, slice.values, slice.count, error);
}

static PyObject *estimator_add_many(struct handle *self, PyObject *arguments)
{
    return call_with_keys(arguments, self->rule, add_slice, self->pointer, NO_RESULTS);
}

static PyObject *estimator_save(struct handle *self, PyObject *Py_UNUSED(none))
{
    const mmb_key saved = mmb_estimator_save(self->pointer);
    return PyBytes_FromStringAndSize(saved.data, (Py_ssize_t)saved.size);
}

static PyObject *estimator_absorb(struct handle *self, PyObject *saved)
{
    char *bytes;
    Py_ssize_t size;
    mmb_error error;
    if (PyBytes_AsStringAndSize(saved, &bytes, &size) != 0)
        return NULL;
    return none_or_raise(
        mmb_estimator_absorb(self->pointer, (mmb_key){bytes, (size_t)size}, &error), &error);
}

static PyObject *estimator_capacity(struct handle *self, PyObject *Py_UNUSED(none))
{
    return PyLong_FromUnsignedLongLong(mmb_estimator_capacity(self->pointer));
}

static PyMethodDef methods[] = {
    {"add_many", (PyCFunction)estimator_add_many, METH_VARARGS, NULL},
    {"save", (PyCFunction)estimator_save, METH_NOARGS, NULL},
    {"absorb", (PyCFunction)estimator_absorb, METH_O, NULL},
    {"capacity", (PyCFunction)estimator_capacity, METH_NOARGS, NULL},
    {0},
};

PyType_Spec estimator_spec = {
    .name = "mmbits._native.Estimator",
    .basicsize = sizeof(struct handle),
    .flags = Py_TPFLAGS_DEFAULT,
    .slots = (PyType_Slot[]){{Py_tp_new, estimator_new},
                             {Py_tp_dealloc, estimator_dealloc},
                             {Py_tp_methods, methods},
                             {0}},
};
