/* Charging device figures to the running process's region paths. */
#include "profile/region/live_paths.h"

path_table live_paths;
static region_path outside; /* takes what is charged to no region */

void path_charge(const region_path *path, path_sum sum, uint64_t amount)
{
    for (region_path *next = path ? (region_path *)path : &outside; next; next = path_mirror(next))
        __atomic_add_fetch(&next->sums[sum], amount, __ATOMIC_RELAXED);
}

uint64_t path_sum_outside(path_sum sum)
{
    return __atomic_load_n(&outside.sums[sum], __ATOMIC_RELAXED);
}

void path_reset(region_path *path)
{
    __atomic_store_n(&path->peak_bytes, 0, __ATOMIC_RELAXED);
    for (int sum = 0; sum < SUM_COUNT; sum++)
        __atomic_store_n(&path->sums[sum], 0, __ATOMIC_RELAXED);
}

void paths_reset(void)
{
    path_reset(&outside);
    for (size_t i = 0; i < live_paths.count; i++)
        path_reset(live_paths.items[i]);
}
