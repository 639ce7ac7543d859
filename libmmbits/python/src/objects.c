/* A batch of Python objects. */
#include "batch.h"

enum object_type {
    STR_OR_INTEGER,
    BYTES,
    NULL_OBJECT,
    TO_BE_SPELLED,
    RAISED
};

/* `known_null` spares a column of pd.NA a call into Python for each. */
static enum object_type classify(PyObject *object, const PyObject *known_null)
{
    if (PyUnicode_CheckExact(object) || PyLong_CheckExact(object))
        return STR_OR_INTEGER;
    if (object == Py_None || object == known_null)
        return NULL_OBJECT;
    if (PyBytes_Check(object))
        return BYTES;
    const enum object_type type = needs_spelling(object) ? TO_BE_SPELLED : STR_OR_INTEGER;
    /* NumPy's `masked` is an array, and so passes for an integer. */
    if (type == STR_OR_INTEGER && !(PyIndex_Check(object) && PySequence_Check(object)))
        return type;
    if (PyFloat_Check(object) && isnan(PyFloat_AsDouble(object)))
        return NULL_OBJECT;

    PyObject *is_null = call_python("mmbits._nulls", "is_null", "(O)", object);
    if (!is_null)
        return RAISED;
    const bool null = is_null == Py_True;
    Py_DECREF(is_null);
    return null ? NULL_OBJECT : type;
}

static bool open_spellings(struct batch *batch, mmb_key_rule rule)
{
    PyObject *spelled =
        call_python("mmbits._spelling", "spell_all", "(Oz)", batch->owner, mmb_key_rule_name(rule));
    batch_release(batch);
    *batch = (struct batch){0};
    const bool opened = spelled && open_objects(batch, spelled, rule);
    Py_XDECREF(spelled);
    return opened;
}

bool open_objects(struct batch *batch, PyObject *objects, mmb_key_rule rule)
{
    /* A tuple keeps the keys alive, whatever another thread does to the list that had them. */
    batch->owner = PySequence_Tuple(objects);
    if (!batch->owner)
        return false;
    const size_t count = (size_t)PyTuple_Size(batch->owner);
    batch->allocation = PyMem_Malloc(count * sizeof(mmb_key) + (count + 7) / 8);
    if (!batch->allocation)
        return PyErr_NoMemory() != NULL;
    uint8_t *validity = (uint8_t *)batch->allocation + count * sizeof(mmb_key);
    memset(validity, 0xFF, (count + 7) / 8);

    enum layout layout = NULLS;
    enum content content = TEXT;
    const PyObject *last_null = NULL;
    for (size_t i = 0; i < count; i++) {
        PyObject *object = PyTuple_GetItem(batch->owner, (Py_ssize_t)i);
        const enum object_type type = classify(object, last_null);
        if (type == TO_BE_SPELLED)
            return open_spellings(batch, rule);
        if (type == NULL_OBJECT) {
            validity[i / 8] &= (uint8_t) ~(1U << i % 8);
            last_null = object;
            continue;
        }

        /* Bytes meet the rule slice by slice, so that the keys before a refused one go in. */
        struct one_key key;
        if (type == RAISED || !read_key(object, type == BYTES ? MMB_KEYS_BYTES : rule, &key))
            return false;
        if (type == BYTES)
            content = BINARY;
        const enum layout needed = key.is_value ? INTEGERS : KEYS;
        if (layout != needed && layout != NULLS)
            return refuse(PyExc_TypeError, "a batch cannot mix integers with str or bytes");
        layout = needed;
        if (key.is_value)
            ((int64_t *)batch->allocation)[i] = key.value;
        else
            ((mmb_key *)batch->allocation)[i] = key.key;
    }

    const size_t width = layout == INTEGERS ? sizeof(int64_t) : sizeof(mmb_key);
    batch->keys = (struct column){
        .layout = layout,
        .content = content,
        .is_signed = rule != MMB_KEYS_UINT,
        .count = count,
        .items = batch->allocation,
        .width = width,
        .stride = (ptrdiff_t)width,
        .validity = last_null ? validity : NULL,
    };
    return true;
}
