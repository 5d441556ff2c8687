/* Raw pointers. */
#ifndef ARRAY_POINTER_H
#define ARRAY_POINTER_H

#include "device/storage.h"

/** Lets several threads share a context for the calls on raw pointers. Taken before device_lock. */
extern pthread_mutex_t pointer_lock;

/** Find what kind of memory `bytes` at `pointer` are, for work on `ctx`. If they are Ferry's, check their
 *  bounds and keep them from being freed before that work. `role` names them in errors. */
ferry_status pointer_use(memory_kind *kind, ferry_context *ctx, const void *pointer, size_t bytes,
                         const char *role);

#endif
