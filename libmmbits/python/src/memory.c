/* Sets that are not files of their own: opening, combining and saving them. */
#include "set.h"

PyObject *set_adopt(PyTypeObject *type, mmb_set *set, const mmb_error *error)
{
    if (!set)
        return raise_error(error);
    struct handle *self = handle_new(type, set, rule_of(set));
    if (!self)
        (void)mmb_close(set, NULL);
    return (PyObject *)self;
}

PyObject *set_open_buffer(PyTypeObject *type, PyObject *arguments)
{
    Py_buffer view;
    mmb_open_options options = MMB_OPEN_OPTIONS_INIT;
    if (!PyArg_ParseTuple(arguments, "y*i", &view, &options.keys))
        return NULL;
    mmb_set *set;
    mmb_error error;
    WITHOUT_GIL((void)mmb_open_buffer(view.buf, (size_t)view.len, &options, &set, &error));
    struct set *self = (struct set *)set_adopt(type, set, &error);
    if (self)
        self->view = view;
    else
        PyBuffer_Release(&view);
    return (PyObject *)self;
}

PyObject *set_open_fd(PyTypeObject *type, PyObject *arguments)
{
    int fd;
    uint64_t offset;
    uint64_t size;
    mmb_open_options options = MMB_OPEN_OPTIONS_INIT;
    if (!PyArg_ParseTuple(arguments, "iO&O&i", &fd, to_u64, &offset, to_u64, &size, &options.keys))
        return NULL;
    mmb_set *set;
    mmb_error error;
    WITHOUT_GIL((void)mmb_open_fd(fd, offset, size, &options, &set, &error));
    return set_adopt(type, set, &error);
}

struct unread {
    const char *bytes;
    size_t size;
};

static int64_t read_some(void *context, void *bytes, size_t size)
{
    struct unread *unread = context;
    size = Py_MIN(size, unread->size);
    memcpy(bytes, unread->bytes, size);
    unread->bytes += size;
    unread->size -= size;
    return (int64_t)size;
}

PyObject *set_from_roaring(PyTypeObject *type, PyObject *arguments)
{
    Py_buffer view;
    mmb_key_rule rule;
    if (!PyArg_ParseTuple(arguments, "y*i", &view, &rule))
        return NULL;
    struct unread unread = {view.buf, (size_t)view.len};
    const mmb_stream stream = {"the buffer", read_some, &unread};
    mmb_set *set;
    mmb_error error;
    WITHOUT_GIL((void)mmb_import_roaring_in_memory(&stream, rule, NULL, &set, &error));
    PyBuffer_Release(&view);
    return set_adopt(type, set, &error);
}

/* The inputs of a merge, of which the first `count` have been entered. */
struct operands {
    PyObject *tuple;
    mmb_set **sets;
    size_t count;
    mmb_set_operation operation;
    mmb_build_options options;
};

static struct set *operand_at(const struct operands *operands, size_t index)
{
    return (struct set *)PyTuple_GetItem(operands->tuple, (Py_ssize_t)index);
}

static void leave_operands(struct operands *operands)
{
    for (size_t i = 0; i < operands->count; i++)
        set_leave(operand_at(operands, i), operands->sets[i]);
    PyMem_Free(operands->sets);
}

static bool enter_operands(PyObject *arguments, struct operands *operands)
{
    if (!PyArg_ParseTuple(arguments, "O!iO&", &PyTuple_Type, &operands->tuple, &operands->operation,
                          to_build_options, &operands->options))
        return false;
    const size_t count = (size_t)PyTuple_Size(operands->tuple);
    operands->sets = PyMem_Calloc(count, sizeof(mmb_set *));
    if (!operands->sets)
        return PyErr_NoMemory();
    for (operands->count = 0; operands->count < count; operands->count++) {
        struct set *operand = operand_at(operands, operands->count);
        if (!PyObject_TypeCheck((PyObject *)operand, set_type))
            refuse(PyExc_TypeError, "a set combines only with other open sets; make one of any "
                                    "keys with mmbits.build_in_memory");
        else if ((operands->sets[operands->count] = set_enter(operand)))
            continue;
        leave_operands(operands);
        return false;
    }
    return true;
}

PyObject *set_merge(PyTypeObject *type, PyObject *arguments)
{
    struct operands operands;
    if (!enter_operands(arguments, &operands))
        return NULL;
    mmb_set *result;
    mmb_error error;
    WITHOUT_GIL((void)mmb_merge_sets(operands.sets, operands.count, operands.operation,
                                     &operands.options, &result, &error));
    leave_operands(&operands);
    return set_adopt(type, result, &error);
}

PyObject *set_merge_count(PyObject *Py_UNUSED(none), PyObject *arguments)
{
    struct operands operands;
    if (!enter_operands(arguments, &operands))
        return NULL;
    mmb_wide_count count;
    mmb_error error;
    mmb_status status;
    WITHOUT_GIL(status = mmb_merge_sets_count(operands.sets, operands.count, operands.operation,
                                              &operands.options, &count, &error));
    leave_operands(&operands);
    /* A union of filters that is too full to be written can still be counted. */
    return status == MMB_OK || status == MMB_ERR_FULL ? from_count(&count) : raise_error(&error);
}

PyObject *set_save(struct set *self, PyObject *arguments)
{
    const char *path;
    mmb_build_options options;
    if (!PyArg_ParseTuple(arguments, "yO&", &path, to_build_options, &options))
        return NULL;
    CALL_OR_RAISE(self, mmb_save(set, path, &options, &error));
    Py_RETURN_NONE;
}

PyObject *set_serialize(struct set *self, PyObject *arguments)
{
    mmb_foreign_format format;
    mmb_build_options options;
    if (!PyArg_ParseTuple(arguments, "iO&", &format, to_build_options, &options))
        return NULL;
    mmb_buffer buffer;
    CALL_OR_RAISE(self, format ? mmb_export_roaring_buffer(set, format, &options, &buffer, &error)
                               : mmb_save_buffer(set, &options, &buffer, &error));
    PyObject *bytes = PyBytes_FromStringAndSize((const char *)buffer.data, (Py_ssize_t)buffer.size);
    mmb_buffer_free(&buffer);
    return bytes;
}
