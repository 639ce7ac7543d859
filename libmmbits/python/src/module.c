#include "native.h"

#include <pthread.h>

static void count_fork(void)
{
    forks_so_far++;
}

static bool add_type(PyObject *module, PyType_Spec *spec)
{
    PyObject *type = PyType_FromSpec(spec);
    const bool added = type && PyModule_AddType(module, (PyTypeObject *)type) == 0;
    Py_XDECREF(type);
    return added;
}

PyMODINIT_FUNC PyInit__native(void); /* NOLINT(bugprone-reserved-identifier) */

PyMODINIT_FUNC PyInit__native(void)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "mmbits._native",
                                     .m_size = -1, .m_methods = file_functions};
    if (!load_errors())
        return NULL;
    if (pthread_atfork(NULL, NULL, count_fork) != 0)
        return PyErr_NoMemory();

    mmb_catch_bus_errors();

    PyObject *module = PyModule_Create(&definition);
    listing_type = module ? (PyTypeObject *)PyType_FromSpec(&listing_spec) : NULL;
    set_type = listing_type ? (PyTypeObject *)PyType_FromSpec(&set_spec) : NULL;
    if (set_type && PyModule_AddType(module, set_type) == 0 && add_type(module, &builder_spec) &&
        add_type(module, &estimator_spec) && add_type(module, &ring_spec) &&
        PyModule_AddFunctions(module, ring_functions) == 0 &&
        PyModule_AddFunctions(module, stream_functions) == 0 &&
        PyModule_AddStringConstant(module, "version", mmb_version()) == 0)
        return module;
    Py_XDECREF(module);
    return NULL;
}
