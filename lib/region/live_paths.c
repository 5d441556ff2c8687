/* Charging device figures to the running process's region paths. */
#include "region/live_paths.h"

path_table live_paths;
static region_path outside; /* takes what is charged to no region */

void path_charge(const region_path *path, path_sum sum, uint64_t amount)
{
    __atomic_add_fetch(&(path ? (region_path *)path : &outside)->sums[sum], amount, __ATOMIC_RELAXED);
}

uint64_t path_sum_outside(path_sum sum)
{
    return __atomic_load_n(&outside.sums[sum], __ATOMIC_RELAXED);
}

void paths_reset(void)
{
    for (size_t i = 0; i <= live_paths.count; i++) {
        region_path *path = i < live_paths.count ? live_paths.items[i] : &outside;
        __atomic_store_n(&path->peak_bytes, 0, __ATOMIC_RELAXED);
        for (int sum = 0; sum < SUM_COUNT; sum++)
            __atomic_store_n(&path->sums[sum], 0, __ATOMIC_RELAXED);
    }
}
