/* From Python's keys to the library's. */
#ifndef MMB_PYTHON_KEYS_H
#define MMB_PYTHON_KEYS_H

#include "native.h"

/* A str, as UTF-8, or bytes; borrowed from the object. Or an integer. Or an address,
 * network or range, which becomes the text in `spelling`. */
struct one_key {
    bool is_value;
    mmb_key key;
    int64_t value;
    char spelling[96]; /* Enough for a range of IPv6 addresses. */
};

/* For an integer that the rule's 64 bits cannot hold. */
void describe_misfit(mmb_error *error, size_t index, mmb_key_rule rule, bool fits_uint);

/* Whether the key has a blank at an end, and is more than ASCII text. It needs no GIL. */
bool may_be_trimmed_binary(mmb_key key);

/* Whether the key has a blank at an end, and holds a zero byte or is not UTF-8. */
bool is_trimmed_binary(mmb_key key);

void describe_trimming(mmb_error *error, size_t index);

/* False after raising. */
bool read_other_key(PyObject *object, mmb_key_rule rule, struct one_key *key);

static inline bool read_key(PyObject *object, mmb_key_rule rule, struct one_key *key)
{
    if (!PyUnicode_CheckExact(object))
        return read_other_key(object, rule, key);
    Py_ssize_t size;
    key->is_value = false;
    key->key.data = PyUnicode_AsUTF8AndSize(object, &size);
    key->key.size = (size_t)size;
    return key->key.data != NULL;
}

/* Many keys, which can be read without the GIL: a tuple of them, a buffer of integers, or an Arrow
 * array. The last two are read where they lie. */
struct batch {
    enum {
        KEYS,
        INTEGERS,
        OFFSETS,
        VIEWS
    } layout;
    size_t count;
    const uint8_t *items; /* Each is `width` bytes, and `stride` from the next. */
    size_t width;
    ptrdiff_t stride;
    bool is_signed;
    bool has_bytes;           /* Some keys are bytes or Arrow binary, and so need not be text. */
    const void *const *texts; /* The buffers that offsets or views point into. */

    PyObject *owner;
    Py_buffer buffer;
    void *allocation;
};

/* False after raising. Release the batch either way. */
bool batch_open(struct batch *batch, PyObject *keys, mmb_key_rule rule);
void batch_release(struct batch *batch);

enum {
    SLICE = 2048
};

/* At most SLICE keys of a batch. One of `keys` and `values` is NULL. */
struct slice {
    const mmb_key *keys;
    const int64_t *values;
    size_t count;
    void *results; /* Room for those of these keys. */
};
typedef mmb_status slice_call(void *context, struct slice slice, mmb_error *error);

/* `arguments` are keys and a list. Makes the call for all the keys, without the GIL, and appends to
 * the list how many it got through, and a bytearray with `result_size` bytes for each of those.
 * Unlike a returned value, that outlives an exception from a signal's handler. Returns None, or
 * NULL after raising. */
PyObject *call_with_keys(PyObject *arguments, mmb_key_rule rule, slice_call *call, void *context,
                         size_t result_size);

#endif
