/* What a module's own symbols and debugging information say of an address. */
#ifndef CALLSITE_DWARF_H
#define CALLSITE_DWARF_H

#include "base/call_stack.h"

/** A function that reaches its call within this many lines of its start may be a wrapper. */
enum { MAX_WRAPPER_LINES = 12 };

typedef struct {
    const char *symbol; /* or NULL */
    call_stack lines;   /* one for each function that is inlined there, less those of libraries */
} code_place;

/** For the file at `path`, loaded at `bias`. Call under unwind_lock. */
code_place code_place_of(const char *path, uintptr_t bias, uintptr_t address);

#endif
