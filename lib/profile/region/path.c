/* Finding and adding the paths of a table. */
#include "profile/region/path.h"

static bool same_path(const void *item, const void *key)
{
    const region_path *a = item, *b = key;
    return a->parent == b->parent && a->region == b->region;
}

const region_path *path_table_extend(path_table *paths, const region_path *parent, const region_info *region)
{
    region_path key = {
        .parent = parent, .region = region, .index = paths->count, .depth = parent ? parent->depth + 1 : 0};
    uint64_t hash = hash_mix(hash_mix(0, (uintptr_t)parent), (uintptr_t)region);
    region_path *path = HASH_MAP_FIND(paths, hash, same_path, &key);
    if (!path && (path = HASH_MAP_ADD(paths, hash, 0)))
        *path = key;
    return path;
}
