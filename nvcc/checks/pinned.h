/* A kernel's reads and writes of pinned host memory, as entries of the ledger. */
#ifndef CHECKS_PINNED_H
#define CHECKS_PINNED_H

#include "checks/sampling.h"

/** Whether the launch may have such traffic, and can be expected to finish without the host. If so, it gets a
 * `traffic`, by which its caller records it. */
bool pinned_begin_call(kernel_launch *launch);
void pinned_end_call(const kernel_launch *launch);

/** Whether its history has a pointer or traffic to pinned memory. */
bool pinned_is_expected(const launch_history *history);

/** The launch has run. `measured` is its shadow, or NULL if it was not checked. */
void pinned_end_run(const kernel_launch *launch, const checker *measured);

#endif
