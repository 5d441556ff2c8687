/* The names of backends, as ferry_open takes them. */
#ifndef BACKEND_REGISTRY_H
#define BACKEND_REGISTRY_H

#include "base/error.h"

enum { BACKEND_HOST, BACKEND_SIM, BACKEND_CUDA, BACKEND_COUNT, BACKEND_AUTO = BACKEND_COUNT };

extern const char *const backend_names[BACKEND_COUNT];

/** Loads nothing. */
ferry_status backend_parse_name(int *index, uint64_t *device, const char *name);

#endif
