#include "profile/path.h"

#include "base/map.h"

#include <stdlib.h>

static map by_parent;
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
    region_path *path = map_find(&by_parent, hash, same_path, &key);
    if (path)
        return path;
    path = malloc(sizeof *path);
    if (!path || !LIST_RESERVE(&paths, paths.count + 1) || !map_add(&by_parent, hash, path)) {
        free(path);
        return NULL;
    }
    *path = key;
    return paths.items[paths.count++] = path;
}

size_t path_count(void)
{
    return paths.count;
}

const region_path *path_at(size_t index)
{
    return paths.items[index];
}
