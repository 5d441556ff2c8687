/* Fibers: stacks that one of the host's threads switches between. */
#ifndef RUNTIME_FIBER_H
#define RUNTIME_FIBER_H

#include "runtime/runtime.h"

/** All zero stands for the thread's own stack, or for a fiber that has none yet. */
typedef struct {
    void *context; /* where it goes on */
    const void *stack;
    size_t stack_bytes;
    void (*entry)(void);
} fiber;

/** Give the fiber a stack, unless it has one, and make it begin at `entry`, which never returns. `index` is
 * its number among the thread's fibers. False when out of memory. */
bool fiber_prepare(fiber *made, size_t index, void (*entry)(void));
void fiber_free(const fiber *gone);

/** Returns when some fiber switches back to `from`. */
void fiber_switch(fiber *from, fiber *to);

#endif
