/* The range or domain that holds a key. */
#include "keys.h"
#include "set.h"

struct matching {
    mmb_set *set;
    mmb_key_rule rule;
    PyObject *list; /* Gets a match for each answer that is yes. */
    mmb_match matches[SLICE];
};

static PyObject *from_match(const mmb_match *match, mmb_key_rule rule)
{
    if (rule == MMB_KEYS_INT || rule == MMB_KEYS_UINT || rule == MMB_KEYS_IP)
        return from_range(&match->range, rule);
    return PyBytes_FromStringAndSize(match->key.data, (Py_ssize_t)match->key.size);
}

/* A match points into its key, so it is copied while the slice is at hand. */
static mmb_status which_slice(void *context, struct slice slice, mmb_error *error)
{
    struct matching *m = context;
    mmb_answer *answers = slice.results;
    const mmb_status status =
        slice.keys ? mmb_which_many(m->set, slice.keys, slice.count, answers, m->matches, error)
                   : mmb_which_ints(m->set, slice.values, slice.count, answers, m->matches, error);
    if (status != MMB_OK)
        return status;

    const PyGILState_STATE state = PyGILState_Ensure();
    for (size_t i = 0; i < slice.count && m->list; i++)
        if (answers[i] == MMB_YES)
            append(&m->list, from_match(&m->matches[i], m->rule));
    PyErr_Clear();
    PyGILState_Release(state);
    if (m->list)
        return MMB_OK;
    *error = (mmb_error){MMB_ERR_MEMORY, 0, 0, "out of memory"};
    return MMB_ERR_MEMORY;
}

PyObject *set_which_many(struct set *self, PyObject *arguments)
{
    PyObject *list;
    PyObject *batch;
    if (!PyArg_ParseTuple(arguments, "O!O!", &PyList_Type, &list, &PyTuple_Type, &batch))
        return NULL;
    struct matching *matching = PyMem_Malloc(sizeof *matching);
    if (!matching)
        return PyErr_NoMemory();
    matching->rule = self->handle.rule;
    matching->list = Py_NewRef(list);
    matching->set = set_enter(self);
    PyObject *outcome = NULL;
    if (matching->set) {
        outcome = call_with_keys(batch, matching->rule, which_slice, matching, ANSWERS);
        set_leave(self, matching->set);
    }
    Py_XDECREF(matching->list);
    PyMem_Free(matching);
    return outcome;
}
