/* The region names and paths of saved profiles. A snapshot that was read from a file points into such a
 * table, and two that share one can be compared path by path. A saved path has no tags, so a name alone
 * identifies a region. */
#ifndef PROFILE_REGION_SAVED_PATHS_H
#define PROFILE_REGION_SAVED_PATHS_H

#include "base/error.h"
#include "profile/region/path.h"

/** Most names of a large profile have one path, which then needs no memory in a table of paths. */
typedef struct {
    region_info info;
    region_path first_path;
} saved_region;

/** All zero is empty. */
typedef struct {
    HASH_MAP(saved_region) regions;
    path_table further_paths;
    size_t count; /* of all paths, whose indices lie below it */
} saved_paths;

/** Replace `*path` by the path of the region `name` inside it. */
ferry_status saved_paths_extend(const region_path **path, saved_paths *table, const char *name);

void saved_paths_free(saved_paths *table);

#endif
