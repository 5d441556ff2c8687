/* The sim backend: a device without a GPU. It runs the host's kernels, but on memory that host code cannot
 * touch, and only when something waits, so that a missing copy or wait shows. */
#ifndef DEVICE_BACKEND_SIM_SIM_H
#define DEVICE_BACKEND_SIM_SIM_H

#include "base/lock.h"
#include "device/backend/backend.h"

/** Guards the device's queue and memory, and is held while its work runs. */
extern mutex sim_lock;

/** Run all queued work, although the program has not waited for it: its copies stay in flight. */
ferry_status sim_run_queue(void);

#endif
