/* Fibers: stacks that one of the host's threads switches between. ferry_cuda/fiber_switch.h has the switch.
 */
#ifndef RUNTIME_FIBER_H
#define RUNTIME_FIBER_H

#include "runtime/runtime.h"

enum { CACHE_LINE = 64 };

/** All zero stands for the thread's own stack, or for a fiber that has none yet. */
typedef struct {
    ferry_cuda_context_ context; /* unless a CUDA thread waits on it, which keeps its own */
    const void *stack;
    size_t stack_bytes;
    void *fake_stack; /* AddressSanitizer's */
} fiber;

/** Give the fiber a stack, unless it has one, and make it begin at `entry`, which never returns. `index` is
 * its number among the thread's fibers. False when out of memory. */
bool fiber_prepare(fiber *made, size_t index, void (*entry)(void));
void fiber_free(const fiber *gone);

static inline bool fiber_holds(const fiber *which, const void *address)
{
    return (uintptr_t)address - (uintptr_t)which->stack < which->stack_bytes;
}

static inline bool fibers_are_sanitized(void)
{
    return __sanitizer_start_switch_fiber != NULL;
}

/** Tell AddressSanitizer, if the program has it, of the switch that comes next. */
__attribute__((always_inline)) static inline void fiber_announce_switch(fiber *from, const fiber *to)
{
    if (!fibers_are_sanitized())
        return;
    __sanitizer_start_switch_fiber(&from->fake_stack, to->stack, to->stack_bytes);
    __sanitizer_finish_switch_fiber(to->fake_stack, &from->stack, &from->stack_bytes);
}

#endif
