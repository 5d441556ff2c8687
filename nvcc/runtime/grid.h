/* Running a kernel's grid: its blocks on a team of the host's threads. */
#ifndef RUNTIME_GRID_H
#define RUNTIME_GRID_H

#include "runtime/work.h"

/** Takes a kernel_launch. */
void grid_run(void *launch);

#endif
