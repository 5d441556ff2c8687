/* The running process's table of region paths, and the device figures that are charged to them. */
#ifndef REGION_LIVE_PATHS_H
#define REGION_LIVE_PATHS_H

#include "region/registry.h"

/** Guarded by region_lock. Its paths last until exit. */
extern path_table live_paths;

/** Add to a path's sum, from any thread. With NULL, the work was outside every region that is on. */
void path_charge(const region_path *path, path_sum sum, uint64_t amount);
uint64_t path_sum_outside(path_sum sum);

/** Set every figure to zero, under region_lock. */
void paths_reset(void);

#endif
