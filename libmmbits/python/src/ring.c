/* A snapshot of a ring. It is immutable, so a forked child goes on using it. */
#include "keys.h"

#include <stdlib.h>

static struct handle *own(struct handle *self)
{
    (void)handle_crossed_fork(self);
    return self;
}

static PyObject *ring_new(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(keywords))
{
    const char *path;
    mmb_ring_open_options options = MMB_RING_OPEN_OPTIONS_INIT;
    struct array down;
    if (!PyArg_ParseTuple(arguments, "yO&O&O&", &path, to_u64, &options.version, to_strings, &down,
                          to_wait, &options.wait))
        return NULL;
    options.down = down.items;
    options.down_count = down.count;
    mmb_ring *ring;
    mmb_error error;
    WITHOUT_GIL((void)mmb_ring_open(path, &options, &ring, &error));
    PyMem_Free(down.items);
    if (!ring)
        return raise_error(&error);
    mmb_ring_params params = MMB_RING_PARAMS_INIT;
    (void)mmb_ring_get_params(ring, &params);
    struct handle *self = handle_new(type, ring, params.keys);
    if (!self)
        mmb_ring_close(ring);
    return (PyObject *)self;
}

static void ring_dealloc(struct handle *self)
{
    mmb_ring_close(self->pointer);
    free_object(&self->head);
}

static PyObject *ring_close(struct handle *self, PyObject *Py_UNUSED(none))
{
    void *ring;
    if (!handle_detach(own(self), &ring))
        return NULL;
    mmb_ring_close(ring);
    Py_RETURN_NONE;
}

static PyObject *list_nodes(const mmb_ring *ring, uint32_t count)
{
    PyObject *nodes = PyList_New(count);
    for (uint32_t i = 0; nodes && i < count; i++) {
        const mmb_node node = mmb_ring_node(ring, i);
        PyObject *item = Py_BuildValue("sIdz", node.name, node.weight, mmb_ring_share(ring, i),
                                       mmb_ring_zone(ring, i));
        if (!item || PyList_SetItem(nodes, i, item) != 0)
            Py_CLEAR(nodes);
    }
    return nodes;
}

static PyObject *ring_describe(struct handle *self, PyObject *Py_UNUSED(none))
{
    const mmb_ring *ring = handle_enter(own(self));
    if (!ring)
        return NULL;
    mmb_ring_info info = MMB_RING_INFO_INIT;
    mmb_ring_params params = MMB_RING_PARAMS_INIT;
    mmb_ring_get_info(ring, &info);
    mmb_ring_get_params(ring, &params);
    PyObject *facts =
        Py_BuildValue("KssN", info.version, mmb_ring_scheme_name(params.scheme),
                      mmb_key_rule_name(params.keys), list_nodes(ring, info.node_count));
    handle_leave(self);
    return facts;
}

static PyObject *ring_is_stale(struct handle *self, PyObject *Py_UNUSED(none))
{
    const mmb_ring *ring = handle_enter(own(self));
    if (!ring)
        return NULL;
    bool stale;
    mmb_error error;
    mmb_status status;
    WITHOUT_GIL(status = mmb_ring_is_stale(ring, &stale, &error));
    handle_leave(self);
    return status == MMB_OK ? PyBool_FromLong(stale) : raise_error(&error);
}

struct lookup {
    const mmb_ring *ring;
    uint32_t replicas;
    const mmb_ring *after; /* For moves. */
};

/* A null has no node, which is the number with all bits set. */
static struct result_type node_numbers(size_t count)
{
    return (struct result_type){count * sizeof(uint32_t), 0xFF};
}

static mmb_status locate_slice(void *context, struct slice slice, mmb_error *error)
{
    const struct lookup *lookup = context;
    return slice.keys ? mmb_ring_locate_many(lookup->ring, slice.keys, slice.count,
                                             lookup->replicas, slice.results, error)
                      : mmb_ring_locate_ints(lookup->ring, slice.values, slice.count,
                                             lookup->replicas, slice.results, error);
}

static PyObject *ring_locate(struct handle *self, PyObject *object)
{
    struct one_key key;
    const mmb_ring *ring = read_key(object, self->rule, &key) ? handle_enter(own(self)) : NULL;
    if (!ring)
        return NULL;
    uint32_t node;
    mmb_error error;
    const mmb_status status = key.is_value
                                  ? mmb_ring_locate_ints(ring, &key.value, 1, 1, &node, &error)
                                  : mmb_ring_locate(ring, key.key, &node, &error);
    handle_leave(self);
    return status == MMB_OK ? PyLong_FromUnsignedLong(node) : raise_error(&error);
}

static PyObject *ring_locate_many(struct handle *self, PyObject *arguments)
{
    int replicas;
    PyObject *batch;
    if (!PyArg_ParseTuple(arguments, "iO!", &replicas, &PyTuple_Type, &batch))
        return NULL;
    struct lookup lookup = {handle_enter(own(self)), replicas > 0 ? (uint32_t)replicas : 0, NULL};
    if (!lookup.ring)
        return NULL;

    /* Asking about no keys checks the replicas, before room is made for them. */
    mmb_error error;
    PyObject *outcome =
        mmb_ring_locate_many(lookup.ring, NULL, 0, lookup.replicas, NULL, &error) == MMB_OK
            ? call_with_keys(batch, self->rule, locate_slice, &lookup,
                             node_numbers(lookup.replicas))
            : raise_error(&error);
    handle_leave(self);
    return outcome;
}

/* Each key's results are together: for each replica, its old node and its new one. */
static mmb_status moves_slice(void *context, struct slice slice, mmb_error *error)
{
    const struct lookup *lookup = context;
    const size_t copies = slice.count * lookup->replicas;
    uint32_t *from = calloc(2 * copies + 1, sizeof *from);
    if (!from) {
        *error = (mmb_error){MMB_ERR_MEMORY, 0, 0, "out of memory"};
        return MMB_ERR_MEMORY;
    }
    uint32_t *to = from + copies;
    const mmb_status status =
        slice.keys ? mmb_ring_moves_many(lookup->ring, lookup->after, slice.keys, slice.count,
                                         lookup->replicas, from, to, error)
                   : mmb_ring_moves_ints(lookup->ring, lookup->after, slice.values, slice.count,
                                         lookup->replicas, from, to, error);
    uint32_t *pairs = slice.results;
    for (size_t i = 0; i < copies; i++) {
        pairs[2 * i] = from[i];
        pairs[2 * i + 1] = to[i];
    }
    free(from);
    return status;
}

static PyObject *ring_moves(struct handle *self, PyObject *arguments)
{
    struct handle *other;
    int replicas;
    PyObject *batch;
    if (!PyArg_ParseTuple(arguments, "O!iO!", Py_TYPE((PyObject *)self), &other, &replicas,
                          &PyTuple_Type, &batch))
        return NULL;
    struct lookup lookup = {handle_enter(own(self)), replicas > 0 ? (uint32_t)replicas : 0, NULL};
    if (!lookup.ring)
        return NULL;

    PyObject *outcome = NULL;
    lookup.after = handle_enter(own(other));
    if (lookup.after) {
        mmb_error error;
        outcome = mmb_ring_moves_many(lookup.ring, lookup.after, NULL, 0, lookup.replicas, NULL,
                                      NULL, &error) == MMB_OK
                      ? call_with_keys(batch, self->rule, moves_slice, &lookup,
                                       node_numbers(2 * (size_t)lookup.replicas))
                      : raise_error(&error);
        handle_leave(other);
    }
    handle_leave(self);
    return outcome;
}

static PyMethodDef methods[] = {
    {"close", (PyCFunction)ring_close, METH_NOARGS, NULL},
    {"describe", (PyCFunction)ring_describe, METH_NOARGS, NULL},
    {"is_stale", (PyCFunction)ring_is_stale, METH_NOARGS, NULL},
    {"locate", (PyCFunction)ring_locate, METH_O, NULL},
    {"locate_many", (PyCFunction)ring_locate_many, METH_VARARGS, NULL},
    {"moves", (PyCFunction)ring_moves, METH_VARARGS, NULL},
    {0},
};

PyType_Spec ring_spec = {
    .name = "mmbits._native.Ring",
    .basicsize = sizeof(struct handle),
    .flags = Py_TPFLAGS_DEFAULT,
    .slots =
        (PyType_Slot[]){
            {Py_tp_new, ring_new}, {Py_tp_dealloc, ring_dealloc}, {Py_tp_methods, methods}, {0}},
};
