/* Interned call stacks: the program's lines that led to a transfer. Each stack is stored once and never
 * freed, so two stacks are equal exactly when their pointers are. */
#ifndef BASE_CALL_STACK_H
#define BASE_CALL_STACK_H

#include "base/site.h"

enum { MAX_CALLERS = 64, MAX_CALL_STACKS = 1 << 16 };

typedef struct {
    int count;            /* at least 1 */
    bool is_library_work; /* the call was made by one of NVIDIA's libraries, or by MPI */
    uint64_t may_wrap;    /* a bit for each frame whose function looks like a wrapper */
    uint64_t unlisted;    /* a hash of the program's frames that are left out, which still tell paths apart */
    /* The innermost function of the program that has no debugging information, with its file if that is
     * known. Or NULL. */
    const ferry_site *without_lines;
    const ferry_site *frames[MAX_CALLERS]; /* interned, innermost first */
} call_stack;

/** Add the next outer frame. A recursion is kept once, whatever its depth. A full stack keeps its innermost
 * and its outermost frames. */
void call_stack_add(call_stack *stack, const ferry_site *frame, bool may_wrap);

/** How many outermost frames are the same in both. */
int call_stacks_share(const call_stack *a, const call_stack *b);

/** NULL for an empty stack, past MAX_CALL_STACKS, and when out of memory. */
const call_stack *call_stack_intern(const call_stack *stack);

/** The stack of that one line, whatever the number of stacks. NULL when out of memory. */
const call_stack *call_stack_of_site(const ferry_site *site);

#endif
