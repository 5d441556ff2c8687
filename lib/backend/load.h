/* The backends that there are. */
#ifndef BACKEND_LOAD_H
#define BACKEND_LOAD_H

#include "backend/backend.h"
#include "backend/registry.h"

/** A backend and the number of its devices, at least 1. Loads its module on first use. */
ferry_status backend_load(const backend **out, int *devices, int index);

/** Resolve a name as ferry_open takes it. A name without a number means the thread's current device. */
ferry_status backend_choose(const backend **out, int *device, const char *name);

#endif
