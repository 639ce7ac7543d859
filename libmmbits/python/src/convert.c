/* The library's structs, from and to Python's tuples and dicts. */
#include "native.h"

#include <inttypes.h>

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

PyObject *call_python(const char *module, const char *function, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    PyObject *arguments = Py_VaBuildValue(format, values);
    va_end(values);
    PyObject *imported = arguments ? PyImport_ImportModule(module) : NULL;
    PyObject *callable = imported ? PyObject_GetAttrString(imported, function) : NULL;
    PyObject *result = callable ? PyObject_CallObject(callable, arguments) : NULL;
    Py_XDECREF(callable);
    Py_XDECREF(imported);
    Py_XDECREF(arguments);
    return result;
}

void report_refusal(void *Py_UNUSED(context), const mmb_error *why)
{
    const PyGILState_STATE state = PyGILState_Ensure();
    PyObject *logged = call_python("mmbits._errors", "log_refusal", "(s)", why->message);
    if (!logged)
        PyErr_WriteUnraisable(NULL);
    Py_XDECREF(logged);
    PyGILState_Release(state);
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
    return PyArg_ParseTuple(tuple, "iipO&dO&LO&O&", &out->kind, &out->keys, &out->ignore_case,
                            to_u64, &out->capacity, &out->fpr, to_u64, &out->seed, &out->base,
                            to_u64, &out->span, to_u64, &out->window_milliseconds);
}

PyObject *from_params(const mmb_params *params)
{
    return Py_BuildValue("iiNKdKLKK", params->kind, params->keys,
                         PyBool_FromLong(params->ignore_case), params->capacity, params->fpr,
                         params->seed, params->base, params->span, params->window_milliseconds);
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

PyObject *from_info(const mmb_info *info, const mmb_wide_count *count)
{
    return Py_BuildValue("{sIsssIsKsKsNsKsKsKsdsKsKsK}", "format_version", info->format_version,
                         "state", mmb_state_name(info->state), "hash_count", info->hash_count,
                         "bits", info->bits, "bits_set", info->bits_set, "count", from_count(count),
                         "count_by_fill", info->count_by_fill, "file_size", info->file_size,
                         "disk_size", info->disk_size, "current_fpr", info->current_fpr, "ranges",
                         info->ranges, "ipv6_ranges", info->ipv6_ranges, "ipv4_count",
                         info->ipv4_count);
}

PyObject *from_stage(const mmb_stage *stage)
{
    const int64_t expiry = stage->expiry_milliseconds;
    return Py_BuildValue("LN{sNsKsKsKsKsIsdsd}", stage->start_milliseconds,
                         expiry == MMB_NEVER ? Py_NewRef(Py_None) : PyLong_FromLongLong(expiry),
                         "expired", PyBool_FromLong(stage->expired != 0), "capacity",
                         stage->capacity, "count", stage->count, "bits", stage->bits, "bits_set",
                         stage->bits_set, "hash_count", stage->hash_count, "target_fpr",
                         stage->target_fpr, "current_fpr", stage->current_fpr);
}

PyObject *from_count(const mmb_wide_count *count)
{
    return *count->digits ? PyLong_FromString(count->digits, NULL, 10) : Py_NewRef(Py_None);
}

PyObject *from_value(mmb_wide_value value, mmb_key_rule rule)
{
    if (rule == MMB_KEYS_INT)
        return PyLong_FromLongLong((int64_t)value.low);
    if (value.high == 0)
        return PyLong_FromUnsignedLongLong(value.low);
    /* The limited API makes a wider integer only from text. */
    char digits[33];
    (void)PyOS_snprintf(digits, sizeof digits, "%" PRIx64 "%016" PRIx64, value.high, value.low);
    return PyLong_FromString(digits, NULL, 16);
}

PyObject *from_range(const mmb_wide_range *range, mmb_key_rule rule)
{
    return Py_BuildValue("NNN", from_value(range->first, rule), from_value(range->last, rule),
                         PyBool_FromLong(range->is_ipv6));
}

void append(PyObject **list, PyObject *item)
{
    if (!item || PyList_Append(*list, item) != 0)
        Py_CLEAR(*list);
    Py_XDECREF(item);
}
