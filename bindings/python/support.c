/* Calling the package's Python code from the extension, and raising its exceptions. */
#include "module.h"

struct attribute_names attribute_names;
package_module support_module = {"ferry._support"};

bool intern_attribute_names(void)
{
    attribute_names = (struct attribute_names){.f_back = PyUnicode_InternFromString("f_back"),
                                               .lock = PyUnicode_InternFromString("_lock"),
                                               .acquire = PyUnicode_InternFromString("acquire"),
                                               .release = PyUnicode_InternFromString("release")};
    return !PyErr_Occurred();
}

PyObject *call_python(package_module *module, const char *function, PyObject *first, PyObject *second)
{
    if (!module->object && !(module->object = PyImport_ImportModule(module->name)))
        return NULL;
    OWNED_OBJECT callable = PyObject_GetAttrString(module->object, function);
    return callable ? PyObject_CallFunctionObjArgs(callable, first, second, NULL) : NULL;
}

PyObject *conclude(ferry_status status)
{
    if (status == FERRY_OK)
        Py_RETURN_NONE;
    OWNED_OBJECT message = PyUnicode_FromString(ferry_last_error());
    OWNED_OBJECT code = message ? PyLong_FromLong(status) : NULL;
    return code ? call_python(&support_module, "raise_error", code, message) : NULL;
}
