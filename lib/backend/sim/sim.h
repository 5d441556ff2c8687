/* The sim backend: a device without a GPU. It runs the host's kernels, but on memory that host code cannot
 * touch, and only when something waits, so that a missing copy or wait shows. */
#ifndef BACKEND_SIM_SIM_H
#define BACKEND_SIM_SIM_H

#include "backend/backend.h"

#include <pthread.h>

extern const backend sim_backend;

/** Guards the device's queue and memory, and is held while its work runs. */
extern pthread_mutex_t sim_lock;

#endif
