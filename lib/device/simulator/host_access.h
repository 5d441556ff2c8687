/* What sim finds that a GPU hides: host code that touches device memory, or that races with an asynchronous
 * copy. */
#ifndef DEVICE_SIMULATOR_HOST_ACCESS_H
#define DEVICE_SIMULATOR_HOST_ACCESS_H

#include "base/text.h"
#include "device/backend/sim/stray_access.h"

/** Called at start-up. Copies are watched only if a race would be reported. */
void host_access_start(bool watches_copies);

/** From now on, offer each fault to the runtime of ferry-nvcc too, for its managed memory. */
void host_access_share_faults(bool (*take)(void *address, void *instruction));

/** Report the races that only a comparison finds, with the copies that are still in flight. */
void host_access_flush(void);

#endif
