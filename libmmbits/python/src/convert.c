/* The library's structs, from and to Python's tuples and dicts. */
#include "native.h"

static PyObject *from_status;

bool load_errors(void)
{
    PyObject *errors = PyImport_ImportModule("mmbits._errors");
    from_status = errors ? PyObject_GetAttrString(errors, "from_status") : NULL;
    Py_XDECREF(errors);
    return from_status != NULL;
}

PyObject *raise_error(const mmb_error *error)
{
    if (PyErr_Occurred())
        return NULL;
    PyObject *exception = PyObject_CallFunction(from_status, "iis", error->status,
                                                error->system_error, error->message);
    if (exception)
        PyErr_SetObject((PyObject *)Py_TYPE(exception), exception);
    Py_XDECREF(exception);
    return NULL;
}

/* Not "K", which wraps a negative or huge number around. */
int to_u64(PyObject *object, void *u64)
{
    PyObject *number = PyNumber_Index(object);
    if (number)
        *(uint64_t *)u64 = PyLong_AsUnsignedLongLong(number);
    Py_XDECREF(number);
    return !PyErr_Occurred();
}

/* Lets Ctrl-C end a wait for a lock. */
static bool keep_waiting(void *context, const char *path, int64_t waited)
{
    (void)context, (void)path, (void)waited;
    const PyGILState_STATE state = PyGILState_Ensure();
    const bool quiet = !PyErr_Occurred() && PyErr_CheckSignals() == 0;
    PyGILState_Release(state);
    return quiet;
}

int to_wait(PyObject *milliseconds, void *wait)
{
    *(mmb_wait *)wait = (mmb_wait){PyLong_AsLongLong(milliseconds), keep_waiting, NULL};
    return !PyErr_Occurred();
}

/* With no tuple, this is the call in which PyArg_ParseTuple cleans up. */
static int to_array(PyObject *tuple, struct array *out, size_t item_size,
                    int (*to_item)(PyObject *, void *))
{
    if (tuple) {
        const Py_ssize_t count = PyTuple_Size(tuple);
        if (count < 0)
            return 0;
        char *item = PyMem_Malloc((size_t)count * item_size);
        if (!item)
            return PyErr_NoMemory() != NULL;
        *out = (struct array){item, (size_t)count};
        Py_ssize_t read = 0;
        for (; read < count && to_item(PyTuple_GetItem(tuple, read), item); read++)
            item += item_size;
        if (read == count)
            return Py_CLEANUP_SUPPORTED;
    }
    PyMem_Free(out->items);
    return 0;
}

static int to_string(PyObject *bytes, void *string)
{
    return PyArg_Parse(bytes, "y", string);
}

int to_strings(PyObject *tuple, void *array)
{
    return to_array(tuple, array, sizeof(const char *), to_string);
}

static int to_node(PyObject *pair, void *node)
{
    mmb_node *out = node;
    return PyArg_ParseTuple(pair, "yI", &out->name, &out->weight);
}

int to_nodes(PyObject *tuple, void *array)
{
    return to_array(tuple, array, sizeof(mmb_node), to_node);
}

int to_params(PyObject *tuple, void *params)
{
    mmb_params *out = params;
    *out = (mmb_params)MMB_PARAMS_INIT;
    return PyArg_ParseTuple(tuple, "iipO&dO&LO&", &out->kind, &out->keys, &out->ignore_case, to_u64,
                            &out->capacity, &out->fpr, to_u64, &out->seed, &out->base, to_u64,
                            &out->span);
}

PyObject *from_params(const mmb_params *params)
{
    return Py_BuildValue("iiNKdKLK", params->kind, params->keys,
                         PyBool_FromLong(params->ignore_case), params->capacity, params->fpr,
                         params->seed, params->base, params->span);
}

int to_build_options(PyObject *tuple, void *options)
{
    mmb_build_options *out = options;
    *out = (mmb_build_options)MMB_BUILD_OPTIONS_INIT;
    int force;
    if (!PyArg_ParseTuple(tuple, "pO&yO&O&d", &force, to_u64, &out->memory, &out->temp_dir, to_u64,
                          &out->threads, to_wait, &out->wait, &out->max_change))
        return 0;
    out->flags = force ? MMB_BUILD_FORCE : 0;
    out->temp_dir = *out->temp_dir ? out->temp_dir : NULL;
    return 1;
}

PyObject *from_info(const mmb_info *info)
{
    PyObject *count =
        info->count == MMB_NO_COUNT ? Py_NewRef(Py_None) : PyLong_FromUnsignedLongLong(info->count);
    return Py_BuildValue("{sIsssIsKsKsNsKsKsKsd}", "format_version", info->format_version, "state",
                         mmb_state_name(info->state), "hash_count", info->hash_count, "bits",
                         info->bits, "bits_set", info->bits_set, "count", count, "count_by_fill",
                         info->count_by_fill, "file_size", info->file_size, "disk_size",
                         info->disk_size, "current_fpr", info->current_fpr);
}
