/* The names by which Ferry knows libraries: code that a program's maintainer uses, but does not change. A
 * transfer's site and a kernel's short name are looked for outside it. */
#ifndef BASE_LIBRARY_NAMES_H
#define BASE_LIBRARY_NAMES_H

#include "base/export.h"

#include <stdbool.h>
#include <stddef.h>

typedef enum {
    NAME_OF_SOURCE,    /* the path of a source file, whose lines are left out of call stacks */
    NAME_OF_FUNCTION,  /* a function or its symbol, which is left out too */
    NAME_OF_SCRIPT,    /* the path of a Python file, which is left out too */
    NAME_OF_MODULE,    /* the file name of a shared object, whose frames are left out */
    NAME_OF_RUNTIME,   /* the file name of a shared object that calls CUDA for its own ends, such as MPI */
    NAME_OF_INSTALLED, /* the path of a shared object whose debugging information is not read */
    NAME_OF_NAMESPACE, /* an outermost C++ namespace or type, which a kernel is not named for */
    NAME_OF_RANGE,     /* an NVTX range, which is not taken for the time step in a report */
} name_kind;

/** Whether the first `length` bytes of `name` are a library's, by the table or by FERRY_LIBRARIES. The second
 * takes a whole string, or NULL. */
bool is_library_word(name_kind kind, const char *name, size_t length);
bool is_library_name(name_kind kind, const char *name) PRIVATE_EXPORT(is_library_name);

#endif
