/* Running blocks on one of the host's threads. A block's threads are plain calls, one after another, until
 * one of them must wait for others. From then on each thread that waits keeps a fiber. */
#ifndef RUNTIME_BLOCK_H
#define RUNTIME_BLOCK_H

#include "runtime/lane_stores.h"
#include "runtime/team.h"

/** Run the blocks that the team gives this member, until none is left or the device has failed. */
void blocks_run(team_member *member);

/** In device code: fail the device, and leave the kernel. */
_Noreturn void block_abandon(cudaError_t error);

/** The kernel that this thread is running, or NULL. */
const kernel_launch *block_launch(void);

/** The bytes before the dynamic shared memory that are unused. */
enum { SHARED_MARGIN = 1024 };

/** Whether the address is on the running thread's stack, or in the scheduler's own data. */
bool block_holds(const void *address);

/** In device code: how many barriers its block has passed. */
uint64_t block_phase(void);

/** This thread's table, or NULL outside a grid and for an address on the thread's own stack. */
lane_stores *block_stores(const void *address);

#endif
