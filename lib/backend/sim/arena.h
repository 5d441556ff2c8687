/* The memory of the sim device: one private mapping, which faults unless the device is at work.
 * A shared mapping with a second, open view would break on fork, and on kernels that follow pointers.
 * Call these under sim_lock. */
#ifndef BACKEND_SIM_ARENA_H
#define BACKEND_SIM_ARENA_H

#include "base/error.h"

/** Reserve the address space and chain the fault handler, once. */
ferry_status arena_start(void);
ferry_status arena_capacity(uint64_t *bytes);

ferry_status arena_allocate(void **out, size_t bytes);
void arena_release(void *pointer, size_t bytes);

/** Needs no lock. */
bool arena_holds(const void *pointer);

/** These nest. */
ferry_status arena_open(void);
void arena_close(void);

/** Under AddressSanitizer, only the bytes of live allocations may be touched. */
bool arena_is_sanitized(void);
void arena_mark(void *pointer, size_t bytes, bool live);

#endif
