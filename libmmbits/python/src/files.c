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

static PyObject *create_from(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    const char *path;
    mmb_params params;
    const char *bloom_path;
    mmb_build_options options;
    if (!PyArg_ParseTuple(arguments, "yO&yO&", &path, to_params, &params, &bloom_path,
                          to_build_options, &options))
        return NULL;
    mmb_error error;
    mmb_status status;
    WITHOUT_GIL(status = mmb_create_from(path, &params, bloom_path, &options, &error));
    return none_or_raise(status, &error);
}

static PyObject *planned_size(PyObject *Py_UNUSED(module), PyObject *tuple)
{
    mmb_params params;
    mmb_info info = MMB_INFO_INIT;
    mmb_error error;
    if (!to_params(tuple, &params))
        return NULL;
    if (mmb_plan(&params, &info, &error) != MMB_OK)
        return raise_error(&error);
    return PyLong_FromUnsignedLongLong(info.file_size);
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

static PyObject *merge_counts(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    struct array inputs;
    mmb_set_operation operation;
    mmb_build_options options;
    if (!PyArg_ParseTuple(arguments, "O&iO&", to_strings, &inputs, &operation, to_build_options,
                          &options))
        return NULL;
    mmb_wide_count *counts = PyMem_Calloc(inputs.count + 1, sizeof *counts);
    if (!counts) {
        PyMem_Free(inputs.items);
        return PyErr_NoMemory();
    }
    mmb_error error;
    mmb_status status;
    WITHOUT_GIL(status = mmb_merge_wide_counts(inputs.items, inputs.count, operation, &options,
                                               counts, &error));
    /* A union of filters that is too full to be written can still be counted. */
    PyObject *list =
        status == MMB_OK || status == MMB_ERR_FULL ? PyList_New(0) : raise_error(&error);
    for (size_t i = 0; list && i <= inputs.count; i++)
        append(&list, from_count(&counts[i]));
    PyMem_Free(counts);
    PyMem_Free(inputs.items);
    return list;
}

static PyObject *memory_size(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(none))
{
    return PyLong_FromUnsignedLongLong(mmb_memory_size());
}

static PyObject *kinds(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(none))
{
    PyObject *list = PyList_New(0);
    const mmb_traits *traits;
    for (size_t i = 0; list && (traits = mmb_traits_at(i)); i++)
        append(&list, Py_BuildValue("siIz", traits->name, traits->kind, traits->flags,
                                    mmb_key_rule_name(traits->default_keys)));
    return list;
}

PyMethodDef file_functions[] = {
    {"kinds", kinds, METH_NOARGS, NULL},
    {"memory_size", memory_size, METH_NOARGS, NULL},
    {"create", create, METH_VARARGS, NULL},
    {"create_from", create_from, METH_VARARGS, NULL},
    {"planned_size", planned_size, METH_O, NULL},
    {"merge", merge, METH_VARARGS, NULL},
    {"merge_counts", merge_counts, METH_VARARGS, NULL},
    {0},
};
