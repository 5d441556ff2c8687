/* The Python line that a call comes from: that of the nearest frame outside this package. */
#include "module.h"

bool find_site(ferry_site *out)
{
    *out = (ferry_site){0};
    PyObject *frame = (PyObject *)PyEval_GetFrame();
    if (!frame)
        return true;
    if (!scopes_settle(frame))
        return false;
    for (code_info code; describe_code(&code, (PyFrameObject *)frame);) {
        PyObject *caller = code.is_own ? PyObject_GetAttr(frame, attribute_names.f_back) : Py_NewRef(Py_None);
        if (!caller)
            return false;
        Py_DECREF(caller); /* a running frame stays alive */
        if (caller == Py_None) {
            *out = (ferry_site){code.file, code.function, PyFrame_GetLineNumber((PyFrameObject *)frame)};
            return true;
        }
        frame = caller;
    }
    return false;
}
