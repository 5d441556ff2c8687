/* Paths of regions, such as step/push. Each exists once and for good, so a pointer to it is its identity. */
#ifndef PROFILE_PATH_H
#define PROFILE_PATH_H

#include "profile/registry.h"

typedef struct region_path {
    const struct region_path *parent; /* NULL for an outermost region; the empty path is NULL too */
    const region_info *region;
    size_t index; /* from 0, in order of creation, so after its parent's */
    int depth;    /* 0 for an outermost region */
} region_path;

/* Call these under profile_lock. */

/** NULL when out of memory. */
const region_path *path_extend(const region_path *parent, ferry_region region);
size_t path_count(void);
const region_path *path_at(size_t index);

#endif
