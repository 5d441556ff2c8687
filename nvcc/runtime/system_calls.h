/* A system call fails on a protected page, where an instruction would fault and go on. So the C library's
 * functions for input and output are wrapped, to make managed memory and the buffers of copies in flight
 * accessible first. */
#ifndef RUNTIME_SYSTEM_CALLS_H
#define RUNTIME_SYSTEM_CALLS_H

void system_calls_start(void);

#endif
