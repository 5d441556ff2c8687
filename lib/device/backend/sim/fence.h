/* Fences: copies of a kernel's arrays between inaccessible pages, so that an index outside an array faults.
 */
#ifndef DEVICE_BACKEND_SIM_FENCE_H
#define DEVICE_BACKEND_SIM_FENCE_H

#include <stdbool.h>
#include <stddef.h>

/** All zero has no memory. A fence keeps its memory for the next copy. */
typedef struct {
    char *mapping;
    size_t mapping_bytes, guard_bytes;
    size_t open_bytes; /* the accessible pages, which follow the first guard */
    char *data;        /* the copy */
    size_t bytes;
    char *stray; /* the first address outside the open pages that was touched, or NULL */
} fence;

/** Copy `bytes` into the fence. An array fills whole pages only by chance, so just one of its ends touches a
 * guard: the last if `guards_end`. The guards are at least `reach` bytes wide. False if out of memory. */
bool fence_fill(fence *out, const void *from, size_t bytes, size_t reach, bool guards_end);

/** An address outside the copy that has been touched since fence_fill, or NULL. Beside the end that has no
 * guard, only writes are found. */
const char *fence_breach(const fence *around);

/** For the handler of a fault: true if the address is in a guard, which is now accessible. */
bool fence_take_fault(fence *around, void *address);

#endif
