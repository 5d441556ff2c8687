/* Finding the source line behind a call that bypassed Ferry. Only such foreign calls need the stack unwound:
 * Ferry's own calls are passed their file and line by a macro. */
#ifndef CALLSITE_UNWIND_H
#define CALLSITE_UNWIND_H

#include "base/site.h"

/** The nearest caller outside CUDA, Ferry and the system's headers that has a line. Failing that, the line of
 *  the Python code, if `may_ask_python`; and failing that, the nearest module and symbol. Interned. */
const ferry_site *caller_site(bool may_ask_python);

/* In dwarf.c. Call under unwind.c's frames_lock. */

typedef struct {
    const char *symbol;     /* or NULL */
    const ferry_site *site; /* NULL without a line outside the system's headers */
} code_place;

/** What the file at `path`, loaded at `bias`, says of an address. */
code_place code_place_of(const char *path, uintptr_t bias, uintptr_t address);

/* In python.c. */

/** The innermost line outside installed packages, if this thread runs Python; else NULL. */
const ferry_site *python_site(void);

#endif
