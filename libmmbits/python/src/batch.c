/* Finding where a batch keeps its keys, its nulls and its codes. */
#include "batch.h"

static bool open_integers(struct column *column, Py_buffer *buffer, PyObject *object)
{
    if (PyObject_GetBuffer(object, buffer, PyBUF_RECORDS_RO) != 0)
        return false;
    const char *code = buffer->format + strspn(buffer->format, "@=<");
    if (buffer->ndim != 1 || strlen(code) != 1 || !strchr("bhilqnBHILQN", *code))
        return refuse(PyExc_TypeError, "a buffer of keys is one row of native integers");

    *column = (struct column){
        .layout = INTEGERS,
        .is_signed = *code >= 'a',
        .count = (size_t)(buffer->len / buffer->itemsize),
        .items = buffer->buf,
        .width = (size_t)buffer->itemsize,
        .stride = buffer->strides ? buffer->strides[0] : buffer->itemsize,
    };
    return true;
}

static bool open_keys(struct batch *batch, PyObject *keys, mmb_key_rule rule)
{
    if (PyTuple_Check(keys) || PyList_Check(keys))
        return open_objects(batch, keys, rule);
    if (PyObject_HasAttrString(keys, "__arrow_c_array__"))
        return open_arrow(batch, keys, rule);
    return open_integers(&batch->keys, &batch->key_buffer, keys);
}

static bool open_validity(struct batch *batch, PyObject *validity)
{
    if (PyObject_GetBuffer(validity, &batch->validity_buffer, PyBUF_SIMPLE) != 0)
        return false;
    if ((size_t)batch->validity_buffer.len < (batch->keys.count + 7) / 8)
        return refuse(PyExc_ValueError, "the mask is shorter than its array");
    batch->keys.validity = batch->validity_buffer.buf;
    return true;
}

static bool open_codes(struct batch *batch, PyObject *codes)
{
    if (batch->has_codes)
        return refuse(PyExc_TypeError, "categories cannot be dictionary-encoded themselves");
    batch->has_codes = true;
    return open_integers(&batch->codes, &batch->code_buffer, codes);
}

bool batch_open(struct batch *batch, PyObject *description, mmb_key_rule rule)
{
    *batch = (struct batch){0};
    PyObject *keys;
    PyObject *validity;
    PyObject *codes;
    if (!PyArg_ParseTuple(description, "OOO", &keys, &validity, &codes) ||
        !open_keys(batch, keys, rule) || (validity != Py_None && !open_validity(batch, validity)) ||
        (codes != Py_None && !open_codes(batch, codes)))
        return false;
    if (batch->keys.content != RAW_DIGESTS && batch->keys.content != UUIDS)
        return true;
    const size_t rows = batch_rows(batch);
    batch->digits = PyMem_Malloc((rows < SLICE ? rows : SLICE) * 2 * batch->keys.width);
    return batch->digits || PyErr_NoMemory();
}

void batch_release(struct batch *batch)
{
    PyBuffer_Release(&batch->key_buffer);
    PyBuffer_Release(&batch->code_buffer);
    PyBuffer_Release(&batch->validity_buffer);
    Py_XDECREF(batch->owner);
    PyMem_Free(batch->allocation);
    PyMem_Free(batch->digits);
}
