/* A batch of Python objects. */
#include "batch.h"

/* 1, 0, or -1 after raising. NumPy's `masked` is an array, and so passes for an integer. */
static int is_null(PyObject *object, const PyObject *known_null)
{
    if (object == Py_None || object == known_null)
        return 1;
    if (PyFloat_Check(object))
        return isnan(PyFloat_AsDouble(object)) != 0;
    if (!needs_spelling(object) && !(PyIndex_Check(object) && PySequence_Check(object)))
        return 0;
    PyObject *answer = call_python("mmbits._nulls", "is_null", "(O)", object);
    const int null = answer ? PyObject_IsTrue(answer) : -1;
    Py_XDECREF(answer);
    return null;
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
        const bool is_unusual = !PyUnicode_CheckExact(object) && !PyLong_CheckExact(object);
        const bool is_bytes = is_unusual && PyBytes_Check(object);
        if (is_unusual && !is_bytes) {
            const int null = is_null(object, last_null);
            if (null < 0)
                return false;
            if (null) {
                validity[i / 8] &= (uint8_t) ~(1U << i % 8);
                last_null = object;
                continue;
            }
            if (needs_spelling(object))
                return open_spellings(batch, rule);
        }

        /* Bytes meet the rule slice by slice, so that the keys before a refused one go in. */
        struct one_key key;
        if (!read_key(object, is_bytes ? MMB_KEYS_BYTES : rule, &key))
            return false;
        content = is_bytes ? BINARY : content;
        if (layout == NULLS)
            layout = key.is_value ? INTEGERS : KEYS;
        if (key.is_value != (layout == INTEGERS))
            return refuse(PyExc_TypeError, "a batch cannot mix integers with str or bytes");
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
