/* Making a ring's versions, and listing them. */
#include "native.h"

static int to_change_options(PyObject *tuple, void *options)
{
    mmb_ring_change_options *out = options;
    *out = (mmb_ring_change_options)MMB_RING_CHANGE_OPTIONS_INIT;
    int dry_run;
    if (!PyArg_ParseTuple(tuple, "pO&", &dry_run, to_wait, &out->wait))
        return 0;
    out->flags = dry_run ? MMB_RING_DRY_RUN : 0;
    return 1;
}

static PyObject *outcome_or_raise(mmb_status status, const mmb_ring_outcome *outcome,
                                  const mmb_error *error)
{
    return status == MMB_OK ? Py_BuildValue("Kd", outcome->version, outcome->moved)
                            : raise_error(error);
}

static PyObject *ring_create(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    const char *path;
    struct array nodes;
    mmb_ring_params params = MMB_RING_PARAMS_INIT;
    if (!PyArg_ParseTuple(arguments, "yO&iIip", &path, to_nodes, &nodes, &params.scheme,
                          &params.vnodes, &params.keys, &params.ignore_case))
        return NULL;
    mmb_error error;
    mmb_status status;
    WITHOUT_GIL(status = mmb_ring_create(path, &params, nodes.items, nodes.count, &error));
    PyMem_Free(nodes.items);
    return none_or_raise(status, &error);
}

static PyObject *ring_change(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    const char *path;
    mmb_ring_action action;
    struct array nodes;
    struct array zones;
    mmb_ring_change_options options;
    if (!PyArg_ParseTuple(arguments, "yiO&O&O&", &path, &action, to_nodes, &nodes, to_strings,
                          &zones, to_change_options, &options))
        return NULL;
    /* There is a zone for each node, or no list. */
    const bool takes_zones = action == MMB_RING_ADD || action == MMB_RING_ZONE;
    options.zones = takes_zones && zones.count == nodes.count ? zones.items : NULL;

    mmb_ring_outcome outcome;
    mmb_error error;
    mmb_status status;
    WITHOUT_GIL(status = mmb_ring_change(path, action, nodes.items, nodes.count, &options, &outcome,
                                         &error));
    PyMem_Free(nodes.items);
    PyMem_Free(zones.items);
    return outcome_or_raise(status, &outcome, &error);
}

static PyObject *ring_revert(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    const char *path;
    uint64_t version;
    mmb_ring_change_options options;
    if (!PyArg_ParseTuple(arguments, "yO&O&", &path, to_u64, &version, to_change_options, &options))
        return NULL;
    mmb_ring_outcome outcome;
    mmb_error error;
    mmb_status status;
    WITHOUT_GIL(status = mmb_ring_revert(path, version, &options, &outcome, &error));
    return outcome_or_raise(status, &outcome, &error);
}

static PyObject *ring_rebalance(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    const char *path;
    mmb_ring_change_options options;
    if (!PyArg_ParseTuple(arguments, "yO&", &path, to_change_options, &options))
        return NULL;
    mmb_ring_outcome outcome;
    mmb_error error;
    mmb_status status;
    WITHOUT_GIL(status = mmb_ring_rebalance(path, &options, &outcome, &error));
    return outcome_or_raise(status, &outcome, &error);
}

static PyObject *list_changed(const mmb_ring_event *event)
{
    PyObject *nodes = PyList_New(event->changed_count);
    for (uint32_t i = 0; nodes && i < event->changed_count; i++) {
        const mmb_node node = event->changed[i];
        PyObject *item = Py_BuildValue("sIz", node.name, node.weight, event->zones[i]);
        if (!item || PyList_SetItem(nodes, i, item) != 0)
            Py_CLEAR(nodes);
    }
    return nodes;
}

/* A walk cannot be stopped, so an exception stays pending until it ends. */
static void append_event(void *events, const mmb_ring_event *event)
{
    const PyGILState_STATE state = PyGILState_Ensure();
    if (!PyErr_Occurred()) {
        PyObject *item =
            Py_BuildValue("KiLdNIK", event->version, event->action, event->time, event->moved,
                          list_changed(event), event->node_count, event->reverted_to);
        if (item)
            (void)PyList_Append(events, item);
        Py_XDECREF(item);
    }
    PyGILState_Release(state);
}

static PyObject *ring_history(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    const char *path;
    PyObject *events = PyArg_ParseTuple(arguments, "y", &path) ? PyList_New(0) : NULL;
    if (!events)
        return NULL;
    mmb_error error;
    mmb_status status;
    WITHOUT_GIL(status = mmb_ring_history(path, append_event, events, &error));
    if (status == MMB_OK && !PyErr_Occurred())
        return events;
    Py_DECREF(events);
    return raise_error(&error);
}

PyMethodDef ring_functions[] = {
    {"ring_create", ring_create, METH_VARARGS, NULL},
    {"ring_change", ring_change, METH_VARARGS, NULL},
    {"ring_revert", ring_revert, METH_VARARGS, NULL},
    {"ring_rebalance", ring_rebalance, METH_VARARGS, NULL},
    {"ring_history", ring_history, METH_VARARGS, NULL},
    {0},
};
