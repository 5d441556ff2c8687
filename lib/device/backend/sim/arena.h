/* Allocating the memory of the sim device. Call these functions under sim_lock. */
#ifndef DEVICE_BACKEND_SIM_ARENA_H
#define DEVICE_BACKEND_SIM_ARENA_H

#include "base/error.h"

/** Before arena_start: leave a margin around each block, in proportion to it, so that an index which is off
 * by a row does not reach the next block. The margins take nothing from the capacity. */
void arena_use_margins(void);

/** Reserve the address space, once. */
ferry_status arena_start(void);
ferry_status arena_capacity(uint64_t *bytes);

ferry_status arena_allocate(void **out, size_t bytes);
void arena_release(void *pointer, size_t bytes);

/** Under AddressSanitizer, only the bytes of live allocations may be touched. */
bool arena_is_sanitized(void);
void arena_mark(void *pointer, size_t bytes, bool live);
/** The same for any memory, and with no lock. */
void arena_poison(void *pointer, size_t bytes);

#endif
