/* Reading one Python object as a key. */
#include "keys.h"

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

bool needs_spelling(PyObject *object)
{
    return !PyUnicode_Check(object) && !PyBytes_Check(object) && !is_integer(object);
}

/* mmbits._spelling knows the other types of key, and refuses what is none. */
static bool read_spelling(PyObject *object, mmb_key_rule rule, struct one_key *key)
{
    PyObject *spelled =
        call_python("mmbits._spelling", "spell", "(Oz)", object, mmb_key_rule_name(rule));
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
