/* Opening a listing, and reading it as Python objects. Each next method gives a list, which is
 * empty at the end. */
#include "listing.h"

PyTypeObject *listing_type;

PyObject *set_listing(struct set *self, PyObject *Py_UNUSED(none))
{
    struct listing *listing = (struct listing *)PyType_GenericAlloc(listing_type, 0);
    mmb_set *set = listing ? set_enter(self) : NULL;
    if (!set) {
        Py_XDECREF((PyObject *)listing);
        return NULL;
    }
    mmb_error error;
    WITHOUT_GIL((void)mmb_listing_open(set, &listing->listing, &error));
    if (!listing->listing) {
        set_leave(self, set);
        Py_DECREF(listing);
        return raise_error(&error);
    }
    handle_leave(&self->handle);
    listing->set = set;
    listing->owner = (struct set *)Py_NewRef((PyObject *)self);
    listing->next = self->listings;
    self->listings = listing;
    return (PyObject *)listing;
}

static void close_listing(struct listing *self)
{
    struct listing **link = &self->owner->listings;
    while (*link != self)
        link = &(*link)->next;
    *link = self->next;
    mmb_listing_close(self->listing);
    self->listing = NULL;
    if (self->owner->follows)
        mmb_follower_release(self->set);
}

void close_listings(struct set *self)
{
    while (self->listings)
        close_listing(self->listings);
}

static void listing_dealloc(struct listing *self)
{
    if (self->listing)
        close_listing(self);
    Py_XDECREF((PyObject *)self->owner);
    free_object(&self->head);
}

mmb_set *listing_enter(struct listing *self)
{
    mmb_set *current = set_enter(self->owner);
    if (!current || self->listing)
        return current;
    set_leave(self->owner, current);
    PyErr_SetString(PyExc_ValueError, "an iteration over a writer cannot go on after a fork");
    return NULL;
}

/* Reads more ranges if none is left. False after raising. */
static bool read_ranges(struct listing *self)
{
    mmb_set *current = listing_enter(self);
    if (!current)
        return false;
    mmb_error error;
    mmb_status status = MMB_OK;
    if (self->used == self->count) {
        size_t count = 0;
        WITHOUT_GIL(status = mmb_listing_next_ranges(self->listing, self->ranges, ITEMS_AT_ONCE,
                                                     &count, &error));
        self->used = 0;
        self->count = status == MMB_OK ? count : 0;
    }
    set_leave(self->owner, current);
    return status == MMB_OK || raise_error(&error);
}

static PyObject *listing_next_ranges(struct listing *self, PyObject *Py_UNUSED(none))
{
    PyObject *list = read_ranges(self) ? PyList_New(0) : NULL;
    while (list && self->used < self->count)
        append(&list, from_range(&self->ranges[self->used++], self->owner->handle.rule));
    return list;
}

/* Only under int and uint. */
static PyObject *listing_next_values(struct listing *self, PyObject *Py_UNUSED(none))
{
    PyObject *list = read_ranges(self) ? PyList_New(0) : NULL;
    for (size_t i = 0; list && i < ITEMS_AT_ONCE && self->used < self->count; i++) {
        mmb_wide_range *range = &self->ranges[self->used];
        append(&list, from_value(range->first, self->owner->handle.rule));
        if (range->first.low++ == range->last.low)
            self->used++;
    }
    return list;
}

static PyObject *listing_next_blocks(struct listing *self, PyObject *Py_UNUSED(none))
{
    PyObject *list = read_ranges(self) ? PyList_New(0) : NULL;
    while (list && PyList_Size(list) < ITEMS_AT_ONCE && self->used < self->count) {
        const mmb_wide_range *range = &self->ranges[self->used++];
        mmb_cidr_block blocks[MMB_MAX_CIDR_BLOCKS];
        const size_t count = mmb_cidr_blocks(range, blocks);
        for (size_t i = 0; list && i < count; i++)
            append(&list, Py_BuildValue("NIN", from_value(blocks[i].address, MMB_KEYS_IP),
                                        blocks[i].prefix_length, PyBool_FromLong(range->is_ipv6)));
    }
    return list;
}

/* Text that is not UTF-8 stays bytes, since no str is the same key. */
static PyObject *from_listed_key(const mmb_listed_key *listed, mmb_key_rule rule)
{
    const Py_ssize_t size = (Py_ssize_t)listed->key.size;
    if (rule == MMB_KEYS_BYTES)
        return PyBytes_FromStringAndSize(listed->key.data, size);
    PyObject *text = PyUnicode_DecodeUTF8(listed->key.data, size, NULL);
    if (!text && PyErr_ExceptionMatches(PyExc_UnicodeDecodeError)) {
        PyErr_Clear();
        return PyBytes_FromStringAndSize(listed->key.data, size);
    }
    const char sign = sign_of(listed, rule);
    if (!text || !sign)
        return text;
    PyObject *with_sign = PyUnicode_FromFormat("%c%U", sign, text);
    Py_DECREF(text);
    return with_sign;
}

static PyObject *listing_next_keys(struct listing *self, PyObject *Py_UNUSED(none))
{
    mmb_set *current = listing_enter(self);
    if (!current)
        return NULL;
    mmb_listed_key keys[ITEMS_AT_ONCE];
    size_t count = 0;
    mmb_error error;
    mmb_status status;
    WITHOUT_GIL(status = mmb_listing_next_keys(self->listing, keys, ITEMS_AT_ONCE, &count, &error));
    PyObject *list = status == MMB_OK ? PyList_New(0) : raise_error(&error);
    for (size_t i = 0; list && i < count; i++)
        append(&list, from_listed_key(&keys[i], self->owner->handle.rule));
    set_leave(self->owner, current);
    return list;
}

/* Of the file that is being listed, which a follower may have left. */
static PyObject *listing_count(struct listing *self, PyObject *Py_UNUSED(none))
{
    mmb_set *current = listing_enter(self);
    if (!current)
        return NULL;
    mmb_wide_count count;
    mmb_error error;
    mmb_status status;
    WITHOUT_GIL(status = mmb_count_wide(self->set, &count, &error));
    set_leave(self->owner, current);
    return status == MMB_OK ? from_count(&count) : raise_error(&error);
}

static PyMethodDef methods[] = {
    {"count", (PyCFunction)listing_count, METH_NOARGS, NULL},
    {"read_values", (PyCFunction)listing_read_values, METH_VARARGS, NULL},
    {"read_keys", (PyCFunction)listing_read_keys, METH_NOARGS, NULL},
    {"next_ranges", (PyCFunction)listing_next_ranges, METH_NOARGS, NULL},
    {"next_values", (PyCFunction)listing_next_values, METH_NOARGS, NULL},
    {"next_blocks", (PyCFunction)listing_next_blocks, METH_NOARGS, NULL},
    {"next_keys", (PyCFunction)listing_next_keys, METH_NOARGS, NULL},
    {0},
};

PyType_Spec listing_spec = {
    .name = "mmbits._native.Listing",
    .basicsize = sizeof(struct listing),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .slots = (PyType_Slot[]){{Py_tp_dealloc, listing_dealloc}, {Py_tp_methods, methods}, {0}},
};
