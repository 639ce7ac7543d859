/* Every key rule but `bytes` trims blanks, which would make different binary keys equal. The
 * library cannot tell binary from text in an unknown encoding, but Python has a type for each. */
#include "keys.h"

static bool is_blank(uint8_t byte)
{
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

bool may_be_trimmed_binary(mmb_key key)
{
    const uint8_t *bytes = key.data;
    if (key.size == 0 || !(is_blank(bytes[0]) || is_blank(bytes[key.size - 1])))
        return false;
    for (size_t i = 0; i < key.size; i++)
        if (bytes[i] == 0 || bytes[i] > 0x7F)
            return true;
    return false;
}

bool is_trimmed_binary(mmb_key key)
{
    if (!may_be_trimmed_binary(key))
        return false;
    PyObject *text = PyUnicode_DecodeUTF8(key.data, (Py_ssize_t)key.size, NULL);
    if (!text) {
        PyErr_Clear();
        return true;
    }
    Py_DECREF(text);
    return memchr(key.data, 0, key.size) != NULL;
}

void describe_trimming(mmb_error *error, size_t index)
{
    *error = (mmb_error){MMB_ERR_KEY, 0, index,
                         "a binary key begins or ends with a blank, which the key rule would trim; "
                         "make the filter or ring with key_rule=\"bytes\", or if the key is text, "
                         "strip() it"};
}
