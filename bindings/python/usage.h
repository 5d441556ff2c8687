/* What Python code has used: the operands of a graph that is being recorded, and the host or a device. */
#ifndef BINDINGS_PYTHON_USAGE_H
#define BINDINGS_PYTHON_USAGE_H

#include "module.h"

/** A list while this thread records a graph, and else NULL. */
extern _Thread_local PyObject *recorded_operands;

/** Note an array that an operation or a view was given. */
static inline void note_operand(PyObject *object)
{
    if (recorded_operands && PyList_Append(recorded_operands, object) < 0)
        PyErr_WriteUnraisable(object);
}

/** Note the two sides of arithmetic with a number, as a tuple. */
void note_pair(PyObject *left, PyObject *right);

/** Count a call on this context. It needs the GIL. */
void note_call(const ferry_context *ctx);

extern PyMethodDef usage_methods[];

#endif
