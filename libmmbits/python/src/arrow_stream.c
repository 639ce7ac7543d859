/* Taking an Arrow stream's schema and chunks, each as a capsule that owns it. */
#include "arrow.h"

static void free_schema(struct arrow_schema *schema)
{
    if (schema->release)
        schema->release(schema);
    PyMem_Free(schema);
}

static void free_array(struct arrow_array *array)
{
    if (array->release)
        array->release(array);
    PyMem_Free(array);
}

static void destroy_schema(PyObject *capsule)
{
    free_schema(PyCapsule_GetPointer(capsule, "arrow_schema"));
}

static void destroy_array(PyObject *capsule)
{
    free_array(PyCapsule_GetPointer(capsule, "arrow_array"));
}

static struct arrow_stream *stream_of(PyObject *capsule)
{
    struct arrow_stream *stream = PyCapsule_GetPointer(capsule, "arrow_array_stream");
    if (!stream || stream->release)
        return stream;
    PyErr_SetString(PyExc_ValueError, "the Arrow stream has been released");
    return NULL;
}

/* A stream's failure is an errno. */
static PyObject *raise_failure(struct arrow_stream *stream, int failure)
{
    const char *reason = stream->get_last_error(stream);
    PyObject *details = Py_BuildValue(
        "iN", failure,
        PyUnicode_FromFormat("the Arrow stream failed: %s", reason ? reason : "it gave no reason"));
    if (details)
        PyErr_SetObject(PyExc_OSError, details);
    Py_XDECREF(details);
    return NULL;
}

/* Refuses a type that holds no keys, before any chunk is computed and even if there is none. */
static PyObject *stream_schema(PyObject *Py_UNUSED(module), PyObject *capsule)
{
    struct arrow_stream *stream = stream_of(capsule);
    if (!stream)
        return NULL;
    struct arrow_schema *schema = PyMem_Calloc(1, sizeof *schema);
    if (!schema)
        return PyErr_NoMemory();
    int failure;
    WITHOUT_GIL(failure = stream->get_schema(stream, schema));
    if (failure) {
        PyMem_Free(schema);
        return raise_failure(stream, failure);
    }
    struct batch batch = {0};
    PyObject *owner = read_arrow_type(schema, &batch)
                          ? PyCapsule_New(schema, "arrow_schema", destroy_schema)
                          : NULL;
    if (!owner)
        free_schema(schema);
    return owner;
}

/* None at the end. */
static PyObject *stream_next(PyObject *Py_UNUSED(module), PyObject *capsule)
{
    struct arrow_stream *stream = stream_of(capsule);
    if (!stream)
        return NULL;
    struct arrow_array *array = PyMem_Calloc(1, sizeof *array);
    if (!array)
        return PyErr_NoMemory();
    int failure;
    WITHOUT_GIL(failure = stream->get_next(stream, array));
    if (failure || !array->release) {
        PyMem_Free(array);
        return failure ? raise_failure(stream, failure) : Py_NewRef(Py_None);
    }
    PyObject *owner = PyCapsule_New(array, "arrow_array", destroy_array);
    if (!owner)
        free_array(array);
    return owner;
}

PyMethodDef stream_functions[] = {
    {"stream_schema", stream_schema, METH_O, NULL},
    {"stream_next", stream_next, METH_O, NULL},
    {0},
};
