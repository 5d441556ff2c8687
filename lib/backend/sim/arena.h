/* The memory of the sim device: one private mapping, which is accessible only while the device executes
 * commands. (A shared mapping with a second, always accessible view would break on fork, and on kernels that
 * follow pointers.) Call these functions under sim_lock. */
#ifndef BACKEND_SIM_ARENA_H
#define BACKEND_SIM_ARENA_H

#include "base/error.h"

/** Reserve the address space and chain the fault handler, once. */
ferry_status arena_start(void);
ferry_status arena_capacity(uint64_t *bytes);

ferry_status arena_allocate(void **out, size_t bytes);
void arena_release(void *pointer, size_t bytes);

/** Whether the pointer is into the arena. Needs no lock. */
bool arena_holds(const void *pointer);

/** Make the memory accessible, and protect it again. Calls nest. */
ferry_status arena_open(void);
void arena_close(void);

/** Under AddressSanitizer, only the bytes of live allocations may be touched. */
bool arena_is_sanitized(void);
void arena_mark(void *pointer, size_t bytes, bool live);

#endif
