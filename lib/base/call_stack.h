/* Interned call stacks: the program's lines that led to a transfer. Each stack is stored once and never
 * freed, so two stacks are equal exactly when their pointers are. */
#ifndef BASE_CALL_STACK_H
#define BASE_CALL_STACK_H

#include "base/site.h"

enum { MAX_CALLERS = 16, MAX_CALL_STACKS = 1 << 16 };

typedef struct {
    int count;                             /* at least 1 */
    uint32_t may_wrap;                     /* a bit for each frame whose function looks like a wrapper */
    const ferry_site *frames[MAX_CALLERS]; /* interned, innermost first */
} call_stack;

/** Add the next outer frame, unless the stack is full. */
static inline void call_stack_add(call_stack *stack, const ferry_site *frame, bool may_wrap)
{
    if (stack->count == MAX_CALLERS)
        return;
    stack->may_wrap |= (uint32_t)may_wrap << stack->count;
    stack->frames[stack->count++] = frame;
}

/** NULL for an empty stack, past MAX_CALL_STACKS, and when out of memory. */
const call_stack *call_stack_intern(const call_stack *stack);

/** The stack of that one line, whatever the number of stacks. NULL when out of memory. */
const call_stack *call_stack_of_site(const ferry_site *site);

#endif
