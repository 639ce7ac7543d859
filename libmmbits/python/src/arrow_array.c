/* A batch that is an Arrow array. The capsules go on owning it, and the batch holds them. */
#include "arrow.h"

/* Shorter ones are too likely to consist of hex digits by chance. */
enum {
    SHORTEST_RAW_DIGEST = 16
};

static bool find_buffers(const struct arrow_array *array, struct column *column)
{
    if (!array || !array->release)
        return refuse(PyExc_ValueError, "the Arrow array has been released");
    column->count = (size_t)array->length;
    /* These may have no buffers. */
    if (column->layout == NULLS || column->count == 0)
        return true;
    if (array->buffer_count < (column->layout == OFFSETS || column->layout == VIEWS ? 3 : 2))
        return refuse(PyExc_ValueError, "the Arrow array has too few buffers for its type");
    column->stride = (ptrdiff_t)column->width;
    column->items = (const uint8_t *)array->buffers[1] + array->offset * column->stride;
    column->texts = array->buffers + 2;
    column->validity = array->null_count != 0 ? array->buffers[0] : NULL;
    column->first_bit = (size_t)array->offset;
    return true;
}

bool open_arrow(struct batch *batch, PyObject *object, mmb_key_rule rule)
{
    PyObject *schema_capsule;
    PyObject *array_capsule;
    batch->owner = PyObject_CallMethod(object, "__arrow_c_array__", NULL);
    if (!batch->owner || !PyArg_ParseTuple(batch->owner, "OO", &schema_capsule, &array_capsule))
        return false;
    const struct arrow_schema *schema = PyCapsule_GetPointer(schema_capsule, "arrow_schema");
    const struct arrow_array *array =
        schema ? PyCapsule_GetPointer(array_capsule, "arrow_array") : NULL;
    if (!array)
        return false;
    if (!schema->release)
        return refuse(PyExc_ValueError, "the Arrow array has been released");
    if (!read_arrow_type(schema, batch))
        return false;

    struct column *keys = &batch->keys;
    if (keys->content == UUIDS && rule != MMB_KEYS_HEX)
        return refuse(PyExc_TypeError, "a UUID is a key only under key_rule=\"hex\"; for another "
                                       "rule, pass the text or the bytes that you mean");
    if (keys->layout == FIXED_SIZE && keys->content == BINARY && rule == MMB_KEYS_HEX &&
        keys->width >= SHORTEST_RAW_DIGEST)
        keys->content = RAW_DIGESTS;

    return batch->has_codes
               ? find_buffers(array, &batch->codes) && find_buffers(array->dictionary, keys)
               : find_buffers(array, keys);
}
