/* The Python line that a call comes from: that of the nearest frame outside this package and other libraries.
 * If all frames are libraries', it is the nearest outside this package. */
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
        PyObject *caller =
            code.is_library ? PyObject_GetAttr(frame, attribute_names.f_back) : Py_NewRef(Py_None);
        if (!caller)
            return false;
        Py_DECREF(caller); /* a running frame stays alive */
        bool is_last = caller == Py_None;
        if (!code.is_library || (!out->file && (!code.is_own || is_last)))
            *out = (ferry_site){code.file, code.function, PyFrame_GetLineNumber((PyFrameObject *)frame)};
        if (is_last)
            return true;
        frame = caller;
    }
    return false;
}
