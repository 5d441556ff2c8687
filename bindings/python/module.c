/* Initialises the extension module ferry._ferry, and turns Ferry's status codes into Python exceptions. */
#include "array.h"

struct package package;

PyObject *conclude(ferry_status status)
{
    if (status == FERRY_OK)
        Py_RETURN_NONE;
    PyObject *message = PyUnicode_FromString(ferry_last_error());
    PyObject *errors = message ? PyImport_ImportModule("ferry._support") : NULL;
    if (errors)
        Py_XDECREF(PyObject_CallMethod(errors, "raise_error", "iO", (int)status, message));
    Py_XDECREF(errors);
    Py_XDECREF(message);
    return NULL;
}

FUNCTION(conclude)
{
    int status;
    PARSE("i", &status);
    return conclude((ferry_status)status);
}

/* The bytes of a ferry_site for the caller's line. */
FUNCTION(site)
{
    (void)arguments;
    ferry_site site;
    return find_site(&site) ? PyBytes_FromStringAndSize((const char *)&site, sizeof site) : NULL;
}

FUNCTION(set_up)
{
    PARSE("O!O!", &PyBytes_Type, &package.folder, &PyType_Type, &package.array_class);
    Py_INCREF(package.folder);
    Py_INCREF(package.array_class);
    Py_RETURN_NONE;
}

PyMODINIT_FUNC PyInit__ferry(void);

PyMODINIT_FUNC PyInit__ferry(void)
{
    static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, "ferry._ferry", NULL, -1, ledger_methods};
    PyObject *module = PyModule_Create(&definition);
    static PyMethodDef own_methods[] = {METHOD(conclude), METHOD(site), METHOD(set_up), {0}};
    PyMethodDef *tables[] = {own_methods,   array_methods, array_type_methods, elementwise_methods,
                             scope_methods, usage_methods, numba_methods};
    for (size_t i = 0; module && i < sizeof tables / sizeof(PyMethodDef *); i++)
        if (PyModule_AddFunctions(module, tables[i]) < 0)
            Py_CLEAR(module);
    if (module && (add_regions(module) < 0 || add_array_type(module) < 0 ||
                   PyModule_AddStringConstant(module, "VERSION", ferry_version()) < 0))
        Py_CLEAR(module);
    return module;
}
