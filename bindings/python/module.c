/* Initialises the extension module ferry._ferry, and turns Ferry's status codes into Python exceptions. */
#include "module.h"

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

/* The package's enums take their values from here, so they cannot drift from the headers. */
static int add_constants(PyObject *module)
{
#define CONSTANT(name)      \
    {                       \
#name, FERRY_##name \
    }
    static const struct {
        const char *name;
        long value;
    } constants[] = {CONSTANT(TO_DEVICE),
                     CONSTANT(TO_HOST),
                     CONSTANT(DEVICE_COPY),
                     CONSTANT(HOST_COPY),
                     CONSTANT(WAIT),
                     CONSTANT(REASON_USER),
                     CONSTANT(REASON_SOLVER_CHECK),
                     CONSTANT(REASON_FALLBACK),
                     CONSTANT(REASON_FOREIGN),
                     CONSTANT(REASON_MPI),
                     CONSTANT(REASON_MANAGED),
                     CONSTANT(GUARD_ALLOW),
                     CONSTANT(GUARD_LOG),
                     CONSTANT(GUARD_FORBID),
                     CONSTANT(ERR_FORBIDDEN),
                     CONSTANT(ERR_UNAVAILABLE),
                     CONSTANT(F32),
                     CONSTANT(F64),
                     CONSTANT(C64),
                     CONSTANT(C128),
                     CONSTANT(I32),
                     CONSTANT(I64),
                     CONSTANT(U32),
                     CONSTANT(U64),
                     CONSTANT(U8)};
    for (size_t i = 0; i < sizeof constants / sizeof *constants; i++)
        if (PyModule_AddIntConstant(module, constants[i].name, constants[i].value) < 0)
            return -1;
    return PyModule_AddStringConstant(module, "VERSION", ferry_version());
}

PyMODINIT_FUNC PyInit__ferry(void);

PyMODINIT_FUNC PyInit__ferry(void)
{
    static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, "ferry._ferry", NULL, -1, ledger_methods};
    PyObject *module = PyModule_Create(&definition);
    if (module && (PyModule_AddFunctions(module, array_methods) < 0 ||
                   PyModule_AddFunctions(module, scope_methods) < 0 || add_regions(module) < 0 ||
                   add_constants(module) < 0))
        Py_CLEAR(module);
    return module;
}
