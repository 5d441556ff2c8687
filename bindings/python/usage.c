/* The records behind usage.h. ferry/_rebinding.py reads the operands, and the pytest plugin the calls. */
#include "usage.h"

#include <string.h>

_Thread_local PyObject *recorded_operands;
static unsigned long long host_calls, device_calls;

void note_pair(PyObject *left, PyObject *right)
{
    OWNED_OBJECT pair = PyTuple_Pack(2, left, right);
    if (pair)
        note_operand(pair);
    else
        PyErr_WriteUnraisable(left);
}

void note_call(const ferry_context *ctx)
{
    if (strcmp(ferry_backend_name(ctx), "host") == 0)
        host_calls++;
    else
        device_calls++;
}

FUNCTION(note_call)
{
    ferry_context *ctx;
    PARSE("O&", as_context, &ctx);
    note_call(ctx);
    Py_RETURN_NONE;
}

/* The calls so far on the host, and on devices. */
FUNCTION(count_calls)
{
    PARSE("");
    return Py_BuildValue("KK", host_calls, device_calls);
}

/* record_operands(list) begins, and record_operands() ends. */
FUNCTION(record_operands)
{
    PyObject *list = NULL, *earlier = recorded_operands;
    PARSE("|O!", &PyList_Type, &list);
    recorded_operands = Py_XNewRef(list);
    Py_XDECREF(earlier);
    Py_RETURN_NONE;
}

PyMethodDef usage_methods[] = {METHOD(note_call), METHOD(count_calls), METHOD(record_operands), {0}};
