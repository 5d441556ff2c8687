/* Calling the package's Python code from the extension, raising its exceptions, and describing a frame's
 * code. */
#include "module.h"

struct attribute_names attribute_names;
package_module support_module = {"ferry._support"}, scopes_module = {"ferry._scopes"};
static package_module sites_module = {"ferry._sites"};
PyObject *package_folder;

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

/* An attribute of a code object, as UTF-8 that lasts until exit. */
static const char *interned_attribute(PyObject *code, const char *attribute)
{
    static PyObject *kept;
    if (!kept && !(kept = PyDict_New()))
        return NULL;
    OWNED_OBJECT text = PyObject_GetAttrString(code, attribute);
    OWNED_OBJECT bytes = text ? PyUnicode_AsEncodedString(text, "utf-8", "replace") : NULL;
    PyObject *known = bytes ? PyDict_GetItemWithError(kept, bytes) : NULL;
    if (bytes && !known && PyDict_SetItem(kept, bytes, bytes) == 0)
        known = bytes;
    return known ? PyBytes_AsString(known) : NULL;
}

/* A direct-mapped cache, by the code object's address. Releasing an evicted one may run Python code, which
 * may use the same slot, so the answer is a copy. */
bool describe_code(code_info *out, PyFrameObject *frame)
{
    enum { SLOTS = 1024, ALIGNMENT = 16 };
    static code_info cache[SLOTS];
    OWNED_OBJECT code = (PyObject *)PyFrame_GetCode(frame);
    code_info *slot = &cache[(uintptr_t)code / ALIGNMENT % SLOTS];
    *out = *slot;
    if (slot->code == code)
        return true;
    OWNED_OBJECT kind = call_python(&scopes_module, "kind_of", code, NULL);
    if (!kind || !(out->file = interned_attribute(code, "co_filename")) ||
        !(out->function = interned_attribute(code, "co_name")))
        return false;
    out->kind = (code_kind)PyLong_AsLong(kind);
    out->is_own =
        strncmp(out->file, PyBytes_AsString(package_folder), (size_t)PyBytes_Size(package_folder)) == 0;
    OWNED_OBJECT is_library =
        out->is_own ? Py_NewRef(Py_True) : call_python(&sites_module, "is_library", code, NULL);
    if (!is_library)
        return false;
    out->is_library = is_library == Py_True;
    out->code = Py_NewRef(code);
    PyObject *evicted = slot->code;
    *slot = *out;
    Py_XDECREF(evicted);
    return true;
}

PyObject *conclude(ferry_status status)
{
    if (status == FERRY_OK)
        Py_RETURN_NONE;
    OWNED_OBJECT message = PyUnicode_FromString(ferry_last_error());
    OWNED_OBJECT code = message ? PyLong_FromLong(status) : NULL;
    return code ? call_python(&support_module, "raise_error", code, message) : NULL;
}
