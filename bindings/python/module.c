/* Initialises the extension module ferry._ferry from the functions and types of the other files. */
#include "array.h"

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
    PARSE("O!O!", &PyBytes_Type, &package_folder, &PyType_Type, &array_class);
    Py_INCREF(package_folder);
    Py_INCREF((PyObject *)array_class);
    Py_RETURN_NONE;
}

PyMODINIT_FUNC PyInit__ferry(void);

PyMODINIT_FUNC PyInit__ferry(void)
{
    static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, "ferry._ferry", NULL, -1, ledger_methods};
    PyObject *module = intern_attribute_names() ? PyModule_Create(&definition) : NULL;
    static PyMethodDef own_methods[] = {METHOD(conclude), METHOD(site), METHOD(set_up), {0}};
    PyMethodDef *tables[] = {own_methods,   array_methods, dlpack_methods, elementwise_methods,
                             scope_methods, usage_methods, numba_methods};
    for (size_t i = 0; module && i < sizeof tables / sizeof(PyMethodDef *); i++)
        if (PyModule_AddFunctions(module, tables[i]) < 0)
            Py_CLEAR(module);
    if (module && (add_regions(module) < 0 || add_types(module) < 0 || add_array_type(module) < 0 ||
                   PyModule_AddStringConstant(module, "VERSION", ferry_version()) < 0))
        Py_CLEAR(module);
    return module;
}
