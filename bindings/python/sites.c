/* The Python line that a call comes from: that of the nearest frame outside this package. */
#include "module.h"

#include <string.h>

PyObject *package_folder;

typedef struct {
    PyObject *code; /* a strong reference, so that the address is not reused */
    const char *file, *function;
    bool is_own;
} code_names;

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

static bool find_names(code_names *out, PyFrameObject *frame)
{
    enum { SLOTS = 1024, ALIGNMENT = 16 };
    static code_names cache[SLOTS];
    PyObject *code = (PyObject *)PyFrame_GetCode(frame);
    code_names *slot = &cache[(uintptr_t)code / ALIGNMENT % SLOTS];
    *out = *slot;
    if (slot->code != code) {
        *out = (code_names){.code = code, .file = interned_attribute(code, "co_filename")};
        if (out->file && (out->function = interned_attribute(code, "co_name"))) {
            out->is_own = strncmp(out->file, PyBytes_AsString(package_folder),
                                  (size_t)PyBytes_Size(package_folder)) == 0;
            code = slot->code;
            *slot = *out;
        }
    }
    Py_XDECREF(code);
    return out->function != NULL;
}

bool find_site(ferry_site *out)
{
    *out = (ferry_site){0};
    PyObject *frame = (PyObject *)PyEval_GetFrame();
    if (!frame)
        return true;
    if (!scopes_settle(frame))
        return false;
    for (code_names names; find_names(&names, (PyFrameObject *)frame);) {
        PyObject *caller =
            names.is_own ? PyObject_GetAttr(frame, attribute_names.f_back) : Py_NewRef(Py_None);
        if (!caller)
            return false;
        Py_DECREF(caller); /* a running frame stays alive */
        if (caller == Py_None) {
            *out = (ferry_site){names.file, names.function, PyFrame_GetLineNumber((PyFrameObject *)frame)};
            return true;
        }
        frame = caller;
    }
    return false;
}
