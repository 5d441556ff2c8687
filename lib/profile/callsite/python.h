/* The Python lines behind a call. */
#ifndef PROFILE_CALLSITE_PYTHON_H
#define PROFILE_CALLSITE_PYTHON_H

#include "base/call_stack.h"

/** Add this thread's Python frames outside installed packages, or failing those the innermost. It adds none
 * if the thread runs no Python, or if another thread keeps the interpreter's lock. */
void python_add_callers(call_stack *stack);

#endif
