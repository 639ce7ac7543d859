/* An open set. */
#include "set.h"

#include "keys.h"

#include <inttypes.h>

PyTypeObject *set_type;

mmb_key_rule rule_of(const mmb_set *set)
{
    mmb_params params = MMB_PARAMS_INIT;
    (void)mmb_get_params(set, &params);
    return params.keys;
}

static mmb_set *open_path(struct set *self)
{
    const char *name = PyBytes_AsString(self->path);
    mmb_set *set;
    mmb_error error;
    WITHOUT_GIL((void)mmb_open(name, &self->options, &set, &error));
    if (!set) {
        raise_error(&error);
        return NULL;
    }
    self->handle.rule = rule_of(set);
    return set;
}

/* A follower never moves to a file of another key rule. */
static mmb_follower *follow_path(struct set *self)
{
    const char *name = PyBytes_AsString(self->path);
    mmb_follow_options options = MMB_FOLLOW_OPTIONS_INIT;
    options.flags = self->options.flags;
    options.report = report_refusal;
    mmb_follower *follower;
    mmb_error error;
    WITHOUT_GIL((void)mmb_follow(name, &options, &follower, &error));
    if (!follower) {
        raise_error(&error);
        return NULL;
    }
    mmb_set *set;
    WITHOUT_GIL(set = mmb_follower_acquire(follower));
    self->handle.rule = rule_of(set);
    mmb_follower_release(set);
    return follower;
}

static void notice_fork(struct set *self)
{
    if (handle_crossed_fork(&self->handle))
        self->must_reopen = self->options.flags & MMB_OPEN_WRITE;
}

/* Another thread may reopen or close it while this one waits without the GIL. */
static bool reopen(struct set *self)
{
    mmb_set *spare = open_path(self);
    if (!spare)
        return false;
    if (self->must_reopen && self->handle.pointer) {
        close_listings(self);
        mmb_set *inherited = self->handle.pointer;
        self->handle.pointer = spare;
        self->must_reopen = false;
        spare = inherited;
    }
    WITHOUT_GIL((void)mmb_close(spare, NULL));
    return true;
}

mmb_set *set_enter(struct set *self)
{
    notice_fork(self);
    if (self->must_reopen && self->handle.pointer && !reopen(self))
        return NULL;
    void *pointer = handle_enter(&self->handle);
    /* Acquiring may verify a whole new file. */
    if (pointer && self->follows)
        WITHOUT_GIL(pointer = mmb_follower_acquire(pointer));
    return pointer;
}

void set_leave(struct set *self, mmb_set *set)
{
    if (self->follows)
        mmb_follower_release(set);
    handle_leave(&self->handle);
}

static PyObject *set_new(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(keywords))
{
    PyObject *path;
    const char *checked;
    mmb_open_options options = MMB_OPEN_OPTIONS_INIT;
    int follows;
    if (!PyArg_ParseTuple(arguments, "SIO&ip", &path, &options.flags, to_wait, &options.wait,
                          &options.keys, &follows) ||
        PyBytes_AsStringAndSize(path, (char **)&checked, NULL) != 0)
        return NULL;
    struct set *self = (struct set *)handle_new(type, NULL, MMB_KEYS_DEFAULT);
    if (!self)
        return NULL;
    self->path = Py_NewRef(path);
    self->options = options;
    self->follows = follows;
    self->handle.pointer = follows ? (void *)follow_path(self) : open_path(self);
    if (!self->handle.pointer)
        Py_CLEAR(self);
    return (PyObject *)self;
}

static PyObject *set_close(struct set *self, PyObject *Py_UNUSED(none))
{
    void *set;
    notice_fork(self);
    if (!handle_detach(&self->handle, &set))
        return NULL;
    close_listings(self);
    if (self->follows) {
        WITHOUT_GIL(mmb_follower_close(set));
        Py_RETURN_NONE;
    }
    mmb_error error;
    mmb_status status;
    WITHOUT_GIL(status = mmb_close(set, &error));
    PyBuffer_Release(&self->view);
    return none_or_raise(status, &error);
}

/* A writer that fails to close may have lost keys, which must not go unsaid. */
static void set_dealloc(struct set *self)
{
    PyObject *pending[3];
    PyErr_Fetch(&pending[0], &pending[1], &pending[2]);
    PyObject *closed = set_close(self, NULL);
    if (!closed)
        PyErr_WriteUnraisable(self->path);
    Py_XDECREF(closed);
    PyErr_Restore(pending[0], pending[1], pending[2]);
    Py_XDECREF(self->path);
    free_object(&self->handle.head);
}

static mmb_status follower_has_slice(void *follower, struct slice slice, mmb_error *error)
{
    return slice.keys
               ? mmb_follower_has_many(follower, slice.keys, slice.count, slice.results, error)
               : mmb_follower_has_ints(follower, slice.values, slice.count, slice.results, error);
}

/* Keeps the GIL, which costs more to drop than the query does, unless the query may have a new file
 * to verify. Any handle can read, even an inherited one. */
static int set_contains(struct set *self, PyObject *object)
{
    struct one_key key;
    if (!read_key(object, self->handle.rule, &key))
        return -1;
    notice_fork(self);
    void *pointer = handle_enter(&self->handle);
    if (!pointer)
        return -1;
    bool found;
    mmb_error error;
    mmb_status status;
    if (self->follows) {
        mmb_answer answer = MMB_NO;
        const struct slice slice = {key.is_value ? NULL : &key.key, &key.value, 1, &answer};
        WITHOUT_GIL(status = follower_has_slice(pointer, slice, &error));
        found = answer == MMB_YES;
    } else {
        status = key.is_value ? mmb_has_int(pointer, key.value, &found, &error)
                              : mmb_has(pointer, key.key, &found, &error);
    }
    handle_leave(&self->handle);
    if (status == MMB_OK)
        return found;
    raise_error(&error);
    return -1;
}

static PyObject *set_add(struct set *self, PyObject *object)
{
    struct one_key key;
    if (!read_key(object, self->handle.rule, &key))
        return NULL;
    CALL_OR_RAISE(self, key.is_value ? mmb_add_int(set, key.value, &error)
                                     : mmb_add(set, key.key, &error));
    Py_RETURN_NONE;
}

static PyObject *set_test_and_add(struct set *self, PyObject *object)
{
    struct one_key key;
    bool found;
    if (!read_key(object, self->handle.rule, &key))
        return NULL;
    CALL_OR_RAISE(self, key.is_value ? mmb_test_and_add_int(set, key.value, &found, &error)
                                     : mmb_test_and_add(set, key.key, &found, &error));
    return PyBool_FromLong(found);
}

/* As a batch, which fails on a key that a counting filter lacks. A loop over non-members must stop
 * as a batch of them does. */
static PyObject *set_discard(struct set *self, PyObject *object)
{
    struct one_key key;
    if (!read_key(object, self->handle.rule, &key))
        return NULL;
    CALL_OR_RAISE(self, key.is_value ? mmb_remove_ints(set, &key.value, 1, NULL, &error)
                                     : mmb_remove_many(set, &key.key, 1, NULL, &error));
    Py_RETURN_NONE;
}

static mmb_status has_slice(void *set, struct slice slice, mmb_error *error)
{
    return slice.keys ? mmb_has_many(set, slice.keys, slice.count, slice.results, error)
                      : mmb_has_ints(set, slice.values, slice.count, slice.results, error);
}

static mmb_status add_slice(void *set, struct slice slice, mmb_error *error)
{
    return slice.keys ? mmb_add_many(set, slice.keys, slice.count, error)
                      : mmb_add_ints(set, slice.values, slice.count, error);
}

static mmb_status test_and_add_slice(void *set, struct slice slice, mmb_error *error)
{
    return slice.keys ? mmb_test_and_add_many(set, slice.keys, slice.count, slice.results, error)
                      : mmb_test_and_add_ints(set, slice.values, slice.count, slice.results, error);
}

struct removal {
    mmb_set *set;
    int skip_absent;
    int skip_saturated;
};

static mmb_status remove_slice(void *context, struct slice slice, mmb_error *error)
{
    const struct removal *removal = context;
    for (size_t first = 0;; first = error->index + 1) {
        const size_t count = slice.count - first;
        const mmb_status status = slice.keys
                                      ? (removal->skip_absent ? mmb_discard_many : mmb_remove_many)(
                                            removal->set, slice.keys + first, count, NULL, error)
                                      : (removal->skip_absent ? mmb_discard_ints : mmb_remove_ints)(
                                            removal->set, slice.values + first, count, NULL, error);
        if (status == MMB_OK)
            return MMB_OK;
        error->index += first;
        if (status != MMB_ERR_SATURATED || !removal->skip_saturated)
            return status;
    }
}

static PyObject *call_many(struct set *self, PyObject *arguments, slice_call *call,
                           struct result_type type)
{
    mmb_set *set = set_enter(self);
    if (!set)
        return NULL;
    PyObject *outcome = call_with_keys(arguments, self->handle.rule, call, set, type);
    set_leave(self, set);
    return outcome;
}

/* A follower's own calls get past a file that was overwritten in place. */
static PyObject *set_has_many(struct set *self, PyObject *arguments)
{
    uint64_t threads;
    PyObject *batch;
    if (!PyArg_ParseTuple(arguments, "O&O!", to_u64, &threads, &PyTuple_Type, &batch))
        return NULL;
    notice_fork(self);
    void *asked = self->follows ? handle_enter(&self->handle) : set_enter(self);
    if (!asked)
        return NULL;
    PyObject *outcome = call_with_keys_on_threads(batch, self->handle.rule,
                                                  self->follows ? follower_has_slice : has_slice,
                                                  asked, ANSWERS, threads);
    handle_leave(&self->handle);
    return outcome;
}

static PyObject *set_add_many(struct set *self, PyObject *arguments)
{
    return call_many(self, arguments, add_slice, NO_RESULTS);
}

static PyObject *set_test_and_add_many(struct set *self, PyObject *arguments)
{
    return call_many(self, arguments, test_and_add_slice, ANSWERS);
}

static PyObject *set_remove_many(struct set *self, PyObject *arguments)
{
    struct removal removal;
    PyObject *batch;
    if (!PyArg_ParseTuple(arguments, "ppO!", &removal.skip_absent, &removal.skip_saturated,
                          &PyTuple_Type, &batch))
        return NULL;
    removal.set = set_enter(self);
    if (!removal.set)
        return NULL;
    PyObject *outcome =
        call_with_keys(batch, self->handle.rule, remove_slice, &removal, NO_RESULTS);
    set_leave(self, removal.set);
    return outcome;
}

static PyObject *set_sync(struct set *self, PyObject *Py_UNUSED(none))
{
    CALL_OR_RAISE(self, mmb_sync(set, &error));
    Py_RETURN_NONE;
}

static PyObject *set_verify(struct set *self, PyObject *Py_UNUSED(none))
{
    mmb_state state;
    CALL_OR_RAISE(self, mmb_verify(set, NULL, NULL, &state, &error));
    return PyUnicode_FromString(mmb_state_name(state));
}

static PyObject *set_refresh(struct set *self, PyObject *Py_UNUSED(none))
{
    if (!self->follows) {
        const mmb_error error = {MMB_ERR_ARGUMENT, 0, 0,
                                 "only a set that was opened with follow=True moves to a new file"};
        return raise_error(&error);
    }
    notice_fork(self);
    mmb_follower *follower = handle_enter(&self->handle);
    if (!follower)
        return NULL;
    WITHOUT_GIL(mmb_follower_update(follower));
    handle_leave(&self->handle);
    Py_RETURN_NONE;
}

static PyObject *set_count(struct set *self, PyObject *Py_UNUSED(none))
{
    mmb_wide_count count;
    CALL_OR_RAISE(self, mmb_count_wide(set, &count, &error));
    return from_count(&count);
}

/* In one call, so that all of it is about one file even as a follower moves on. */
static mmb_status describe(mmb_set *set, mmb_params *params, mmb_info *info, mmb_wide_count *count,
                           mmb_error *error)
{
    (void)mmb_get_params(set, params);
    const mmb_status status = mmb_get_info(set, info, error);
    if (status != MMB_OK)
        return status;
    if (info->count != MMB_NO_COUNT)
        (void)PyOS_snprintf(count->digits, sizeof count->digits, "%" PRIu64, info->count);
    else if (mmb_kind_has(params->kind, MMB_TRAIT_EXACT))
        return mmb_count_wide(set, count, error);
    return MMB_OK;
}

static PyObject *set_info(struct set *self, PyObject *Py_UNUSED(none))
{
    mmb_params params = MMB_PARAMS_INIT;
    mmb_info info = MMB_INFO_INIT;
    mmb_wide_count count = {0};
    CALL_OR_RAISE(self, describe(set, &params, &info, &count, &error));
    return Py_BuildValue("NN", from_params(&params), from_info(&info, &count));
}

static PyObject *set_params(struct set *self, PyObject *Py_UNUSED(none))
{
    mmb_params params = MMB_PARAMS_INIT;
    CALL_OR_RAISE(self, (mmb_get_params(set, &params), MMB_OK));
    return from_params(&params);
}

static PyObject *set_check_params(struct set *self, PyObject *tuple)
{
    mmb_params params;
    if (!to_params(tuple, &params))
        return NULL;
    CALL_OR_RAISE(self, mmb_check_params(set, &params, &error));
    Py_RETURN_NONE;
}

static PyObject *set_stages(struct set *self, PyObject *Py_UNUSED(none))
{
    mmb_stage stages[MMB_MAX_STAGES] = {MMB_STAGE_INIT};
    size_t count;
    CALL_OR_RAISE(self, mmb_get_stages(set, stages, &count, &error));
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && i < count; i++)
        append(&list, from_stage(&stages[i]));
    return list;
}

static PyObject *set_is_closed(struct set *self, PyObject *Py_UNUSED(none))
{
    return PyBool_FromLong(!self->handle.pointer);
}

static PyObject *set_key_rule(struct set *self, PyObject *Py_UNUSED(none))
{
    return Py_BuildValue("z", mmb_key_rule_name(self->handle.rule));
}

static PyMethodDef methods[] = {
    {"add", (PyCFunction)set_add, METH_O,
     "add($self, key, /)\n--\n\nAdds a key, which every reader sees at once. A window filter "
     "renews it."},
    {"test_and_add", (PyCFunction)set_test_and_add, METH_O,
     "test_and_add($self, key, /)\n--\n\nAdds a key, and says whether it was there already.\n\n"
     "Of all the processes and threads that bring a key, at most one gets False."},
    {"discard", (PyCFunction)set_discard, METH_O,
     "discard($self, key, /)\n--\n\nUndoes one add, in a bitmap, tally or counting filter.\n\n"
     "A key that a counting filter lacks raises AbsentKeyError, since a false positive among such "
     "keys would take counts from members. A tally's saturated value raises SaturatedError."},
    {"sync", (PyCFunction)set_sync, METH_NOARGS,
     "sync($self, /)\n--\n\nPuts every change so far on the disk."},
    {"verify", (PyCFunction)set_verify, METH_NOARGS,
     "verify($self, /)\n--\n\nChecks every byte, and gives the state. Raises DamagedError."},
    {"refresh", (PyCFunction)set_refresh, METH_NOARGS,
     "refresh($self, /)\n--\n\nMakes a follower look at its path now."},
    {"close", (PyCFunction)set_close, METH_NOARGS,
     "close($self, /)\n--\n\nA writer's changes are on the disk once this returns."},
    {"_has_many", (PyCFunction)set_has_many, METH_VARARGS, NULL},
    {"_add_many", (PyCFunction)set_add_many, METH_VARARGS, NULL},
    {"_test_and_add_many", (PyCFunction)set_test_and_add_many, METH_VARARGS, NULL},
    {"_remove_many", (PyCFunction)set_remove_many, METH_VARARGS, NULL},
    {"_count", (PyCFunction)set_count, METH_NOARGS, NULL},
    {"_info", (PyCFunction)set_info, METH_NOARGS, NULL},
    {"_params", (PyCFunction)set_params, METH_NOARGS, NULL},
    {"_check_params", (PyCFunction)set_check_params, METH_O, NULL},
    {"_stages", (PyCFunction)set_stages, METH_NOARGS, NULL},
    {"_listing", (PyCFunction)set_listing, METH_NOARGS, NULL},
    {"_which_many", (PyCFunction)set_which_many, METH_VARARGS, NULL},
    {"_is_closed", (PyCFunction)set_is_closed, METH_NOARGS, NULL},
    {"_rule", (PyCFunction)set_key_rule, METH_NOARGS, NULL},
    {"_save", (PyCFunction)set_save, METH_VARARGS, NULL},
    {"_serialize", (PyCFunction)set_serialize, METH_VARARGS, NULL},
    {"_open_buffer", (PyCFunction)set_open_buffer, METH_VARARGS | METH_CLASS, NULL},
    {"_open_fd", (PyCFunction)set_open_fd, METH_VARARGS | METH_CLASS, NULL},
    {"_from_roaring", (PyCFunction)set_from_roaring, METH_VARARGS | METH_CLASS, NULL},
    {"_merge", (PyCFunction)set_merge, METH_VARARGS | METH_CLASS, NULL},
    {"_merge_count", set_merge_count, METH_VARARGS | METH_STATIC, NULL},
    {0},
};

PyType_Spec set_spec = {
    .name = "mmbits._native.Set",
    .basicsize = sizeof(struct set),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
    .slots = (PyType_Slot[]){{Py_tp_new, set_new},
                             {Py_tp_dealloc, set_dealloc},
                             {Py_sq_contains, set_contains},
                             {Py_tp_methods, methods},
                             {0}},
};
