/* What a module's own symbols and debugging information say of an address. */
#ifndef PROFILE_CALLSITE_DWARF_H
#define PROFILE_CALLSITE_DWARF_H

#include "base/call_stack.h"

/** A function that reaches its call within this many lines of its start may be a wrapper. */
enum { MAX_WRAPPER_LINES = 12 };

enum { MAX_TAIL_CALLS = 3 };

/** A function that may end by jumping to another, which takes over its frame. */
typedef struct {
    const void *function;
    call_stack lines; /* of the jump */
} tail_call;

typedef struct {
    const char *symbol;   /* or NULL */
    const void *function; /* only to compare; NULL without debugging information */
    /* If the address is in a call: the function that it calls, the one that that jumps to, and so on. */
    tail_call jumps[MAX_TAIL_CALLS];
    int jump_count;
    call_stack lines;   /* one for each function that is inlined there, less those of libraries */
    const char *file;   /* interned. Without debugging information: the source file, if the symbols tell */
    int directive_line; /* target_directive_from the first of those */
    bool is_implicit; /* the first is a class's line, for a member that the compiler wrote, such as operator=
                       */
} code_place;

/** For the file at `path`, loaded at `bias`. Call under unwind_lock. */
code_place code_place_of(const char *path, uintptr_t bias, uintptr_t address);

#endif
