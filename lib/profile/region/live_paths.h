/* The running process's table of region paths, and the device figures that are charged to them. */
#ifndef PROFILE_REGION_LIVE_PATHS_H
#define PROFILE_REGION_LIVE_PATHS_H

#include "profile/region/registry.h"

/** Guarded by region_lock. Its paths last until exit. */
extern path_table live_paths;

/** Add to a path's sum, from any thread. With NULL, the work was outside every region that is on. */
void path_charge(const region_path *path, path_sum sum, uint64_t amount) PRIVATE_EXPORT(path_charge);
uint64_t path_sum_outside(path_sum sum);

static inline region_path *path_mirror(const region_path *path)
{
    return __atomic_load_n(&path->mirror, __ATOMIC_RELAXED);
}

/** Note that the device had this much memory in use inside a path, which may be NULL. */
static inline void path_raise_peak(region_path *path, uint64_t bytes)
{
    for (; path; path = path_mirror(path)) {
        uint64_t peak = __atomic_load_n(&path->peak_bytes, __ATOMIC_RELAXED);
        while (peak < bytes && !__atomic_compare_exchange_n(&path->peak_bytes, &peak, bytes, true,
                                                            __ATOMIC_RELAXED, __ATOMIC_RELAXED))
            continue;
    }
}

/** Set a path's figures to zero; or, under region_lock, those of every path. */
void path_reset(region_path *path);
void paths_reset(void);

#endif
