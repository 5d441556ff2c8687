/* A system call fails on a protected page, where an instruction would fault and go on. So the C library's
 * functions for input and output are wrapped, to make managed memory and the pinned memory that queued work
 * uses accessible first. */
#ifndef RUNTIME_SYSTEM_CALLS_H
#define RUNTIME_SYSTEM_CALLS_H

#include <stddef.h>

/** The size up to which every system call on a buffer passes these wrappers: 0 if the program's calls do not
 * reach them. */
size_t system_calls_wrapped_bytes(void);

#endif
