/* Loading a backend, and choosing a backend and a device from a name. */
#ifndef DEVICE_BACKEND_LOAD_H
#define DEVICE_BACKEND_LOAD_H

#include "device/backend/backend.h"

/** Set the backend's `ops`, on first use, and count its devices. Fails, saying why, unless there is at least
 * one. */
ferry_status backend_load(int *devices, const backend *wanted);

/** Resolve a name as ferry_open takes it. A name without a number means the thread's current device. */
ferry_status backend_choose(const backend **out, int *device, const char *name);

/** From now on a NULL name means this backend, whatever the variable says. */
void backend_fix_default(const backend *always);

#endif
