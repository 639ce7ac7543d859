/* Handing a batch to the library, in slices that stay in the cache. */
#include "keys.h"

enum {
    LONGEST_INLINE_VIEW = 12
};

union room {
    mmb_key keys[SLICE];
    int64_t values[SLICE];
};

#define EACH_ITEM(type, statement)                                                                 \
    for (size_t i = 0; i < count; i++) {                                                           \
        type item;                                                                                 \
        memcpy(&item, items + (ptrdiff_t)i * stride, sizeof item);                                 \
        statement;                                                                                 \
    }

static void widen(const struct batch *batch, const uint8_t *items, size_t count, int64_t *values)
{
    const ptrdiff_t stride = batch->stride;
    const int64_t sign = batch->is_signed ? (int64_t)1 << (8 * batch->width - 1) % 32 : 0;
    if (batch->width == 8)
        EACH_ITEM(int64_t, values[i] = item)
    else if (batch->width == 4)
        EACH_ITEM(uint32_t, values[i] = (item ^ sign) - sign)
    else if (batch->width == 2)
        EACH_ITEM(uint16_t, values[i] = (item ^ sign) - sign)
    else
        EACH_ITEM(uint8_t, values[i] = (item ^ sign) - sign)
}

static void follow_offsets(const struct batch *batch, const uint8_t *items, size_t count,
                           mmb_key *keys)
{
    typedef uint32_t narrow_ends[2];
    typedef uint64_t wide_ends[2];
    const uint8_t *text = batch->texts[0];
    const ptrdiff_t stride = batch->stride;
    if (batch->width == 4)
        EACH_ITEM(narrow_ends, keys[i] = ((mmb_key){text + item[0], item[1] - item[0]}))
    else
        EACH_ITEM(wide_ends, keys[i] = ((mmb_key){text + item[0], item[1] - item[0]}))
}

/* A view is a size, and then either the text or its start, its buffer and its offset there. */
static void follow_views(const struct batch *batch, const uint8_t *items, size_t count,
                         mmb_key *keys)
{
    for (size_t i = 0; i < count; i++, items += batch->stride) {
        uint32_t view[4];
        memcpy(view, items, sizeof view);
        keys[i].size = view[0];
        keys[i].data = view[0] <= LONGEST_INLINE_VIEW
                           ? items + sizeof *view
                           : (const uint8_t *)batch->texts[view[2]] + view[3];
    }
}

static struct slice cut(const struct batch *batch, size_t first, union room *room)
{
    const uint8_t *items = batch->items + (ptrdiff_t)first * batch->stride;
    const size_t count = batch->count - first < SLICE ? batch->count - first : SLICE;
    struct slice slice = {.keys = room->keys, .count = count};
    if (batch->layout == KEYS) {
        slice.keys = (const mmb_key *)items;
    } else if (batch->layout == OFFSETS) {
        follow_offsets(batch, items, count, room->keys);
    } else if (batch->layout == VIEWS) {
        follow_views(batch, items, count, room->keys);
    } else if (batch->width == 8 && batch->stride == 8 && (uintptr_t)items % 8 == 0) {
        slice = (struct slice){.values = (const int64_t *)items, .count = count};
    } else {
        widen(batch, items, count, room->values);
        slice = (struct slice){.values = room->values, .count = count};
    }
    return slice;
}

/* 2^64 - 1 and -1 have the same bits, and neither may pass for the other. */
static size_t count_fitting(const struct batch *batch, mmb_key_rule rule, struct slice slice)
{
    const bool may_misfit =
        rule == MMB_KEYS_UINT ? batch->is_signed : !batch->is_signed && batch->width == 8;
    if (!slice.values || !may_misfit)
        return slice.count;
    size_t count = 0;
    while (count < slice.count && slice.values[count] >= 0)
        count++;
    return count;
}

static bool is_str(const struct batch *batch, size_t index)
{
    return batch->layout == KEYS &&
           PyUnicode_Check(PyTuple_GetItem(batch->owner, (Py_ssize_t)index));
}

/* The keys before the first binary one that a rule would trim. Few slices need the GIL. */
static size_t count_untrimmed(const struct batch *batch, size_t first, struct slice slice)
{
    size_t count = 0;
    while (count < slice.count && !may_be_trimmed_binary(slice.keys[count]))
        count++;
    if (count == slice.count)
        return count;
    const PyGILState_STATE state = PyGILState_Ensure();
    while (count < slice.count &&
           (is_str(batch, first + count) || !is_trimmed_binary(slice.keys[count])))
        count++;
    PyGILState_Release(state);
    return count;
}

static bool call_for_each(const struct batch *batch, mmb_key_rule rule, slice_call *call,
                          void *context, char *results, size_t result_size, mmb_error *error)
{
    const bool may_trim = batch->has_bytes && rule != MMB_KEYS_BYTES;
    union room room;
    for (size_t first = 0; first < batch->count; first += SLICE) {
        struct slice slice = cut(batch, first, &room);
        const size_t whole = slice.count;
        slice.count = may_trim && slice.keys ? count_untrimmed(batch, first, slice)
                                             : count_fitting(batch, rule, slice);
        slice.results = results + first * result_size;
        const mmb_status status = call(context, slice, error);
        if (status == MMB_OK && slice.count == whole)
            continue;
        if (status == MMB_OK && may_trim)
            describe_trimming(error, slice.count);
        else if (status == MMB_OK)
            describe_misfit(error, slice.count, rule, !batch->is_signed);
        error->index += first;
        return false;
    }
    return true;
}

static bool record(PyObject *progress, size_t count, PyObject *results, size_t result_size)
{
    if (PyByteArray_Resize(results, (Py_ssize_t)(count * result_size)) != 0)
        return false;
    PyObject *step = Py_BuildValue("nO", (Py_ssize_t)count, results);
    const bool recorded = step && PyList_Append(progress, step) == 0;
    Py_XDECREF(step);
    return recorded;
}

PyObject *call_with_keys(PyObject *arguments, mmb_key_rule rule, slice_call *call, void *context,
                         size_t result_size)
{
    PyObject *keys;
    PyObject *progress;
    if (!PyArg_ParseTuple(arguments, "OO", &keys, &progress))
        return NULL;
    struct batch batch;
    PyObject *results =
        batch_open(&batch, keys, rule)
            ? PyByteArray_FromStringAndSize(NULL, (Py_ssize_t)(batch.count * result_size))
            : NULL;
    PyObject *outcome = NULL;
    if (results) {
        char *bytes = PyByteArray_AsString(results);
        mmb_error error;
        bool done;
        WITHOUT_GIL(done = call_for_each(&batch, rule, call, context, bytes, result_size, &error));
        if (record(progress, done ? batch.count : error.index, results, result_size))
            outcome = done ? Py_NewRef(Py_None) : raise_error(&error);
        Py_DECREF(results);
    }
    batch_release(&batch);
    return outcome;
}
