/* Listing members into the buffers of an array, without the GIL. */
#include "listing.h"

enum {
    NARROWED_AT_ONCE = 16384,
    PAGES_BETWEEN_SIGNAL_CHECKS = 1024
};

static mmb_status read_addresses(mmb_listing *listing, int64_t *page, uint32_t *addresses,
                                 size_t capacity, size_t *count, mmb_error *error)
{
    for (size_t read = 1; read > 0 && *count < capacity; *count += read) {
        const size_t room = capacity - *count;
        const mmb_status status = mmb_listing_next_values(
            listing, page, room < NARROWED_AT_ONCE ? room : NARROWED_AT_ONCE, &read, error);
        if (status != MMB_OK)
            return status;
        uint32_t *next = addresses + *count;
        for (size_t i = 0; i < read; i++)
            next[i] = (uint32_t)page[i];
    }
    return MMB_OK;
}

/* Stores the next values in an aligned buffer, as 32 bits under ip and otherwise 64. Returns how
 * many bytes that took, which is 0 at the end. */
PyObject *listing_read_values(struct listing *self, PyObject *arguments)
{
    Py_buffer buffer;
    if (!PyArg_ParseTuple(arguments, "w*", &buffer))
        return NULL;
    const bool narrows = self->owner->handle.rule == MMB_KEYS_IP;
    int64_t *page = narrows ? PyMem_Malloc(NARROWED_AT_ONCE * sizeof *page) : NULL;
    mmb_set *current = NULL;
    if (narrows && !page)
        PyErr_NoMemory();
    else
        current = listing_enter(self);

    PyObject *size = NULL;
    if (current) {
        const size_t width = narrows ? sizeof(uint32_t) : sizeof(int64_t);
        const size_t capacity = (size_t)buffer.len / width;
        size_t count = 0;
        mmb_error error;
        mmb_status status;
        if (narrows)
            WITHOUT_GIL(
                status = read_addresses(self->listing, page, buffer.buf, capacity, &count, &error));
        else
            WITHOUT_GIL(status = mmb_listing_next_values(self->listing, buffer.buf, capacity,
                                                         &count, &error));
        set_leave(self->owner, current);
        size = status == MMB_OK ? PyLong_FromSize_t(count * width) : raise_error(&error);
    }
    PyMem_Free(page);
    PyBuffer_Release(&buffer);
    return size;
}

/* A bytearray that no Python code can see yet. */
struct output {
    PyObject *bytes;
    char *data;
    size_t size;
    size_t capacity;
};

/* Takes the GIL if it has to grow. False after raising. */
static bool reserve(struct output *output, size_t more)
{
    if (output->data && more <= output->capacity - output->size)
        return true;
    output->capacity = 2 * output->size + more;
    const PyGILState_STATE state = PyGILState_Ensure();
    const bool grown = PyByteArray_Resize(output->bytes, (Py_ssize_t)output->capacity) == 0;
    output->data = PyByteArray_AsString(output->bytes);
    PyGILState_Release(state);
    return grown;
}

static void put(struct output *output, const void *data, size_t size)
{
    if (size > 0)
        memcpy(output->data + output->size, data, size);
    output->size += size;
}

static bool was_interrupted(void)
{
    const PyGILState_STATE state = PyGILState_Ensure();
    const bool raised = PyErr_CheckSignals() != 0;
    PyGILState_Release(state);
    return raised;
}

/* False after raising, or with the library's error. */
static bool copy_keys(mmb_listing *listing, mmb_key_rule rule, struct output *offsets,
                      struct output *text, mmb_error *error)
{
    int64_t end = 0;
    if (!reserve(offsets, sizeof end))
        return false;
    put(offsets, &end, sizeof end);

    for (size_t page = 1;; page++) {
        mmb_listed_key keys[ITEMS_AT_ONCE];
        size_t count;
        if (mmb_listing_next_keys(listing, keys, ITEMS_AT_ONCE, &count, error) != MMB_OK)
            return false;
        if (count == 0)
            return true;
        size_t most = count; /* Each may have a sign. */
        for (size_t i = 0; i < count; i++)
            most += keys[i].key.size;
        if (!reserve(text, most) || !reserve(offsets, count * sizeof end))
            return false;
        for (size_t i = 0; i < count; i++) {
            const char sign = sign_of(&keys[i], rule);
            put(text, &sign, sign != 0);
            put(text, keys[i].key.data, keys[i].key.size);
            end = (int64_t)text->size;
            put(offsets, &end, sizeof end);
        }
        if (page % PAGES_BETWEEN_SIGNAL_CHECKS == 0 && was_interrupted())
            return false;
    }
}

/* All the keys, as the offsets and the text of Arrow's large_binary. */
PyObject *listing_read_keys(struct listing *self, PyObject *Py_UNUSED(none))
{
    struct output offsets = {.bytes = PyByteArray_FromStringAndSize(NULL, 0)};
    struct output text = {.bytes = offsets.bytes ? PyByteArray_FromStringAndSize(NULL, 0) : NULL};
    mmb_set *current = text.bytes ? listing_enter(self) : NULL;
    PyObject *buffers = NULL;
    if (current) {
        const mmb_key_rule rule = self->owner->handle.rule;
        mmb_error error = {0};
        bool copied;
        WITHOUT_GIL(copied = copy_keys(self->listing, rule, &offsets, &text, &error));
        set_leave(self->owner, current);
        if (!copied)
            raise_error(&error);
        else if (PyByteArray_Resize(offsets.bytes, (Py_ssize_t)offsets.size) == 0 &&
                 PyByteArray_Resize(text.bytes, (Py_ssize_t)text.size) == 0)
            buffers = PyTuple_Pack(2, offsets.bytes, text.bytes);
    }
    Py_XDECREF(offsets.bytes);
    Py_XDECREF(text.bytes);
    return buffers;
}
