/* Finding where a Python object keeps its keys. */
#include "keys.h"

#include "arrow.h"

static bool refuse(PyObject *type, const char *message)
{
    PyErr_SetString(type, message);
    return false;
}

void describe_misfit(mmb_error *error, size_t index, mmb_key_rule rule, bool fits_uint)
{
    const char *message = "a key does not fit a signed 64-bit integer";
    if (rule == MMB_KEYS_UINT)
        message = "a key under the rule uint is from 0 to 2**64 - 1";
    else if (fits_uint && rule != MMB_KEYS_IP)
        message = "a key does not fit a signed 64-bit integer; key_rule=\"uint\" takes up to "
                  "2**64 - 1";
    *error = (mmb_error){.status = MMB_ERR_KEY, .index = index};
    (void)PyOS_snprintf(error->message, sizeof error->message, "%s", message);
}

/* Under uint the value is the bits of a uint64_t, so the range is checked while the sign is known.
 */
static bool read_integer(PyObject *object, mmb_key_rule rule, int64_t *value)
{
    int overflow;
    *value = PyLong_AsLongLongAndOverflow(object, &overflow);
    if (*value == -1 && PyErr_Occurred())
        return false;
    if (!overflow && (*value >= 0 || rule != MMB_KEYS_UINT))
        return true;

    bool fits_uint = false;
    if (overflow > 0) {
        PyObject *integer = PyNumber_Index(object);
        if (!integer)
            return false;
        *value = (int64_t)PyLong_AsUnsignedLongLong(integer);
        fits_uint = !PyErr_Occurred();
        PyErr_Clear();
        Py_DECREF(integer);
    }
    if (fits_uint && rule == MMB_KEYS_UINT)
        return true;
    mmb_error error;
    describe_misfit(&error, 0, rule, fits_uint);
    return raise_error(&error) != NULL;
}

static bool is_integer(PyObject *object)
{
    return PyIndex_Check(object) && !PyBool_Check(object);
}

static bool needs_spelling(PyObject *object)
{
    return !PyUnicode_Check(object) && !PyBytes_Check(object) && !is_integer(object);
}

/* The functions of mmbits._ranges know the other types of key, and refuse what is none. */
static PyObject *call_to_spell(const char *function, PyObject *argument, mmb_key_rule rule)
{
    PyObject *module = PyImport_ImportModule("mmbits._ranges");
    PyObject *spelled =
        module ? PyObject_CallMethod(module, function, "Oz", argument, mmb_key_rule_name(rule))
               : NULL;
    Py_XDECREF(module);
    return spelled;
}

static bool read_spelling(PyObject *object, mmb_key_rule rule, struct one_key *key)
{
    PyObject *spelled = call_to_spell("spell", object, rule);
    Py_ssize_t size = 0;
    const char *text = spelled ? PyUnicode_AsUTF8AndSize(spelled, &size) : NULL;
    if (text && (size_t)size <= sizeof key->spelling) {
        key->key = (mmb_key){memcpy(key->spelling, text, (size_t)size), (size_t)size};
    } else if (text) {
        const mmb_error error = {MMB_ERR_KEY, 0, 0, "a key is too long to be an address or range"};
        raise_error(&error);
    }
    Py_XDECREF(spelled);
    return key->key.data != NULL;
}

bool read_other_key(PyObject *object, mmb_key_rule rule, struct one_key *key)
{
    key->is_value = false;
    key->key = (mmb_key){0};
    Py_ssize_t size = 0;
    if (PyUnicode_Check(object)) {
        key->key.data = PyUnicode_AsUTF8AndSize(object, &size);
    } else if (PyBytes_Check(object)) {
        key->key.data = PyBytes_AsString(object);
        size = PyBytes_Size(object);
        if (rule != MMB_KEYS_BYTES && is_trimmed_binary((mmb_key){key->key.data, (size_t)size})) {
            mmb_error error;
            describe_trimming(&error, 0);
            return raise_error(&error) != NULL;
        }
    } else if (is_integer(object)) {
        key->is_value = true;
        return read_integer(object, rule, &key->value);
    } else {
        return read_spelling(object, rule, key);
    }
    key->key.size = (size_t)size;
    return key->key.data != NULL;
}

/* Takes over the tuple, which is NULL if making it raised. It keeps the keys alive, whatever
 * another thread does to the list that they came from. */
static bool open_tuple(struct batch *batch, PyObject *tuple, mmb_key_rule rule)
{
    batch->owner = tuple;
    if (!batch->owner)
        return false;
    batch->count = (size_t)PyTuple_Size(batch->owner);
    batch->items = batch->allocation = PyMem_Malloc(batch->count * sizeof(mmb_key));
    if (!batch->allocation)
        return PyErr_NoMemory() != NULL;

    for (size_t i = 0; i < batch->count; i++) {
        struct one_key key;
        PyObject *object = PyTuple_GetItem(batch->owner, (Py_ssize_t)i);
        const bool is_unusual = !PyUnicode_CheckExact(object) && !PyLong_CheckExact(object);
        if (is_unusual && needs_spelling(object)) {
            PyObject *spelled = call_to_spell("spell_all", tuple, rule);
            batch_release(batch);
            *batch = (struct batch){0};
            return open_tuple(batch, spelled, rule);
        }
        /* Bytes meet the rule slice by slice, so that the keys before a refused one go in. */
        if (!read_key(object, is_unusual && PyBytes_Check(object) ? MMB_KEYS_BYTES : rule, &key))
            return false;
        batch->has_bytes |= !key.is_value && !PyUnicode_CheckExact(object);
        if (i == 0)
            batch->layout = key.is_value ? INTEGERS : KEYS;
        if (key.is_value != (batch->layout == INTEGERS))
            return refuse(PyExc_TypeError, "a batch cannot mix integers with str or bytes");
        if (key.is_value)
            ((int64_t *)batch->allocation)[i] = key.value;
        else
            ((mmb_key *)batch->allocation)[i] = key.key;
    }
    batch->width = batch->layout == INTEGERS ? sizeof(int64_t) : sizeof(mmb_key);
    batch->stride = (ptrdiff_t)batch->width;
    batch->is_signed = rule != MMB_KEYS_UINT;
    return true;
}

/* Whatever is not a row of native integers is left to be iterated over. */
static bool open_buffer(struct batch *batch, PyObject *object)
{
    Py_buffer *buffer = &batch->buffer;
    if (PyObject_GetBuffer(object, buffer, PyBUF_RECORDS_RO) != 0) {
        PyErr_Clear();
        return false;
    }
    const char *code = buffer->format + strspn(buffer->format, "@=<");
    if (buffer->ndim != 1 || strlen(code) != 1 || !strchr("bhilqnBHILQN", *code))
        return false;

    batch->layout = INTEGERS;
    batch->count = (size_t)(buffer->len / buffer->itemsize);
    batch->items = buffer->buf;
    batch->width = (size_t)buffer->itemsize;
    batch->stride = buffer->strides ? buffer->strides[0] : buffer->itemsize;
    batch->is_signed = *code >= 'a';
    return true;
}

static bool refuse_nulls(void)
{
    return refuse(PyExc_ValueError, "a null is not a key; drop the nulls first");
}

static bool has_nulls(const struct arrow_array *array)
{
    const uint8_t *valid = array->buffers[0];
    for (int64_t i = array->offset;
         valid && array->null_count < 0 && i < array->offset + array->length; i++)
        if (!(valid[i / 8] >> i % 8 & 1))
            return true;
    return array->null_count > 0;
}

static bool open_arrow(struct batch *batch, PyObject *object)
{
    static const struct {
        const char *format;
        unsigned layout;
        unsigned width;
    } types[] = {
        {"u", OFFSETS, 4},  {"z", OFFSETS, 4},  {"U", OFFSETS, 8},  {"Z", OFFSETS, 8},
        {"vu", VIEWS, 16},  {"vz", VIEWS, 16},  {"c", INTEGERS, 1}, {"C", INTEGERS, 1},
        {"s", INTEGERS, 2}, {"S", INTEGERS, 2}, {"i", INTEGERS, 4}, {"I", INTEGERS, 4},
        {"l", INTEGERS, 8}, {"L", INTEGERS, 8},
    };
    PyObject *schema_capsule;
    PyObject *array_capsule;
    batch->owner = PyObject_CallMethod(object, "__arrow_c_array__", NULL);
    if (!batch->owner || !PyArg_ParseTuple(batch->owner, "OO", &schema_capsule, &array_capsule))
        return false;
    const struct arrow_schema *schema = PyCapsule_GetPointer(schema_capsule, "arrow_schema");
    const struct arrow_array *array = PyCapsule_GetPointer(array_capsule, "arrow_array");
    if (!schema || !array)
        return false;

    /* Arrow gives this type to an array with nothing but nulls, and so to an empty one. */
    if (strcmp(schema->format, "n") == 0)
        return array->length == 0 || refuse_nulls();

    /* A dictionary's format is that of its indexes, which are not the keys. */
    for (size_t i = 0; i < sizeof types / sizeof *types && !schema->dictionary; i++) {
        if (strcmp(schema->format, types[i].format) != 0)
            continue;
        if (has_nulls(array))
            return refuse_nulls();
        batch->layout = types[i].layout;
        batch->count = (size_t)array->length;
        batch->width = types[i].width;
        batch->stride = types[i].width;
        batch->items = (const uint8_t *)array->buffers[1] + array->offset * batch->stride;
        batch->is_signed = *schema->format >= 'a';
        batch->has_bytes = strpbrk(schema->format, "zZ") != NULL;
        batch->texts = array->buffers + 2;
        return true;
    }
    return refuse(PyExc_TypeError,
                  "an Arrow array of keys holds strings, binary or integers; cast it to one");
}

bool batch_open(struct batch *batch, PyObject *keys, mmb_key_rule rule)
{
    *batch = (struct batch){0};
    if (PyObject_HasAttrString(keys, "__arrow_c_array__"))
        return open_arrow(batch, keys);
    /* The buffer of a masked array has values where the array has none. */
    const bool is_plain_buffer =
        PyObject_CheckBuffer(keys) && !PyObject_HasAttrString(keys, "mask");
    return (is_plain_buffer && open_buffer(batch, keys)) ||
           open_tuple(batch, PySequence_Tuple(keys), rule);
}

void batch_release(struct batch *batch)
{
    if (batch->buffer.obj)
        PyBuffer_Release(&batch->buffer);
    Py_XDECREF(batch->owner);
    PyMem_Free(batch->allocation);
}
