/* Copies of a kernel's arrays between guard pages, so that an index outside an array faults.
 */
#ifndef DEVICE_BACKEND_SIM_GUARDED_COPY_H
#define DEVICE_BACKEND_SIM_GUARDED_COPY_H

#include <stdbool.h>
#include <stddef.h>

/** All zero has no memory. Its memory is kept for the next copy. */
typedef struct {
    char *mapping;
    size_t mapping_bytes, guard_bytes;
    size_t open_bytes; /* the accessible pages, which follow the first guard */
    char *data;        /* the copy */
    size_t bytes;
    char *stray; /* the first address outside the open pages that was touched, or NULL */
} guarded_copy;

/** Copy `bytes` between the guards. An array fills whole pages only by chance, so just one of its ends
 * touches a guard: the last if `guards_end`. The guards are at least `reach` bytes wide. False if out of
 * memory. */
bool guarded_copy_fill(guarded_copy *out, const void *from, size_t bytes, size_t reach, bool guards_end);

/** An address outside the copy that has been touched since guarded_copy_fill, or NULL. Beside the end that
 * has no guard, only writes are found. */
const char *guarded_copy_overrun(const guarded_copy *guarded);

/** For the handler of a fault: true if the address is in a guard, which is now accessible. */
bool guarded_copy_take_fault(guarded_copy *guarded, void *address);

#endif
