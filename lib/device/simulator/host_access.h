/* What sim finds that a GPU hides: host code that touches device memory, or that races with an asynchronous
 * copy. */
#ifndef DEVICE_SIMULATOR_HOST_ACCESS_H
#define DEVICE_SIMULATOR_HOST_ACCESS_H

#include "base/text.h"
#include "device/backend/sim/stray_access.h"

/** Called at start-up. Copies are watched only if a race would be reported. */
void host_access_start(bool watches_copies);

/** Set by the runtime of ferry-nvcc, for its managed memory. It is asked first, and answers as
 * stray_access_hook does. */
extern bool (*managed_fault_hook)(memory_fault touched);

/** Before a system call on these bytes, which would fail on a protected page. */
void host_access_prepare(const void *start, size_t bytes, bool writes);

/** Report the races that only a comparison finds, with the copies that are still in flight. */
void host_access_flush(void);

#endif
