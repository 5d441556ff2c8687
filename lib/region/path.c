#include "region/path.h"

#include "base/hash_map.h"

#include <stdlib.h>

static hash_map by_parent;
static LIST(region_path *) paths;

static bool same_path(const void *item, const void *key)
{
    const region_path *a = item, *b = key;
    return a->parent == b->parent && a->region == b->region;
}

const region_path *path_extend(const region_path *parent, ferry_region region)
{
    region_path key = {parent, region_describe(region), paths.count, parent ? parent->depth + 1 : 0};
    uint64_t hash = hash_mix(hash_mix(0, (uintptr_t)parent), (uint64_t)region);
    region_path *path = hash_map_find(&by_parent, hash, same_path, &key);
    if (path)
        return path;
    path = malloc(sizeof *path);
    if (!path || !LIST_RESERVE(&paths, paths.count + 1) || !hash_map_add(&by_parent, hash, path)) {
        free(path);
        return NULL;
    }
    *path = key;
    return paths.items[paths.count++] = path;
}

static region_path outside;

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
    for (size_t i = 0; i <= paths.count; i++) {
        region_path *path = i < paths.count ? paths.items[i] : &outside;
        __atomic_store_n(&path->peak_bytes, 0, __ATOMIC_RELAXED);
        for (int sum = 0; sum < SUM_COUNT; sum++)
            __atomic_store_n(&path->sums[sum], 0, __ATOMIC_RELAXED);
    }
}

size_t path_count(void)
{
    return paths.count;
}

const region_path *path_at(size_t index)
{
    return paths.items[index];
}
