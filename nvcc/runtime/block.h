/* Running blocks on one of the host's threads. A block's threads are plain calls, one after another, until
 * one of them must wait for others. From then on each thread that waits keeps a fiber. */
#ifndef RUNTIME_BLOCK_H
#define RUNTIME_BLOCK_H

#include "runtime/work.h"

/** A grid's blocks, which the team's threads take in batches. */
typedef struct {
    const kernel_launch *launch;
    uint64_t first, count, batch, taken;
    bool is_reversed; /* blocks and threads run from the first to the last */
} block_supply;

/** For the watchdog. */
typedef struct {
    _Alignas(64) uint64_t begun;
    bool is_busy;
} block_progress;

/** Run blocks until none is left, or the device has failed. */
void blocks_run(block_supply *supply, block_progress *progress);

/** In device code: fail the device, and leave the kernel. */
_Noreturn void block_abandon(cudaError_t error);

/** In device code: how many barriers its block has passed. */
uint64_t block_phase(void);

#endif
