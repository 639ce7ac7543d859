/* From Python's keys to the library's. */
#ifndef MMB_PYTHON_KEYS_H
#define MMB_PYTHON_KEYS_H

#include "native.h"

/* A str, as UTF-8, or bytes; borrowed from the object. Or an integer. Or an address,
 * network, range or UUID, which becomes the text in `spelling`. */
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

/* Whether it is none of str, bytes and an integer. */
bool needs_spelling(PyObject *object);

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

/* What a call gives for each row. */
struct result_type {
    size_t size;
    uint8_t null_byte; /* Fills the result of a null that is skipped. */
};
#define NO_RESULTS ((struct result_type){0, 0})
#define ANSWERS ((struct result_type){sizeof(mmb_answer), MMB_NO})

/* `arguments` are a Batch, whether to skip nulls, and a list. Makes the call for all the keys,
 * without the GIL, and appends to the list how many rows it got through, and a bytearray with the
 * results of those. Unlike a returned value, that outlives an exception from a signal's handler.
 * Returns True, False if it stopped at a null, or NULL after raising. */
PyObject *call_with_keys(PyObject *arguments, mmb_key_rule rule, slice_call *call, void *context,
                         struct result_type type);

/* The same for a call that changes nothing. A long batch is shared among up to `threads` threads,
 * or with 0 one for each CPU. */
PyObject *call_with_keys_on_threads(PyObject *arguments, mmb_key_rule rule, slice_call *call,
                                    void *context, struct result_type type, uint64_t threads);

#endif
