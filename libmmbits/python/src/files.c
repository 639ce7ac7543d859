/* The calls that need no handle. */
#include "native.h"

static PyObject *create(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    const char *path;
    mmb_params params;
    if (!PyArg_ParseTuple(arguments, "yO&", &path, to_params, &params))
        return NULL;
    mmb_error error;
    mmb_status status;
    WITHOUT_GIL(status = mmb_create(path, &params, &error));
    return none_or_raise(status, &error);
}

static PyObject *plan(PyObject *Py_UNUSED(module), PyObject *tuple)
{
    mmb_params params;
    mmb_info info = MMB_INFO_INIT;
    mmb_error error;
    if (!to_params(tuple, &params))
        return NULL;
    return mmb_plan(&params, &info, &error) == MMB_OK ? from_info(&info) : raise_error(&error);
}

static PyObject *merge(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    const char *path;
    struct array inputs;
    mmb_set_operation operation;
    mmb_build_options options;
    if (!PyArg_ParseTuple(arguments, "yO&iO&", &path, to_strings, &inputs, &operation,
                          to_build_options, &options))
        return NULL;
    mmb_error error;
    mmb_status status;
    WITHOUT_GIL(status = mmb_merge(path, inputs.items, inputs.count, operation, &options, &error));
    PyMem_Free(inputs.items);
    return none_or_raise(status, &error);
}

static PyObject *kinds(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(none))
{
    PyObject *list = PyList_New(0);
    const mmb_traits *traits;
    for (size_t i = 0; list && (traits = mmb_traits_at(i)); i++) {
        PyObject *item = Py_BuildValue("siI", traits->name, traits->kind, traits->flags);
        if (!item || PyList_Append(list, item) != 0)
            Py_CLEAR(list);
        Py_XDECREF(item);
    }
    return list;
}

PyMethodDef file_functions[] = {
    {"kinds", kinds, METH_NOARGS, NULL},
    {"create", create, METH_VARARGS, NULL},
    {"plan", plan, METH_O, NULL},
    {"merge", merge, METH_VARARGS, NULL},
    {0},
};
