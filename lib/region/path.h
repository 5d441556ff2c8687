/* Paths of regions, such as step/push. Each exists once and for good, so a pointer to it is its identity. */
#ifndef REGION_PATH_H
#define REGION_PATH_H

#include "region/registry.h"

/** What the gates add up for a path, beside its time on the host. */
typedef enum {
    SUM_DEVICE_NS,
    SUM_DEVICE_BYTES,
    SUM_LAUNCHES,
    SUM_MESSAGES,
    SUM_MESSAGE_BYTES,
    SUM_COUNT
} path_sum;

typedef struct region_path {
    const struct region_path *parent; /* NULL for an outermost region; the empty path is NULL too */
    const region_info *region;
    size_t index;           /* from 0, in order of creation, so after its parent's */
    int depth;              /* 0 for an outermost region */
                            /* What the gates have noted here, atomically. */
    const ferry_site *site; /* the first line that asked for the region */
    uint64_t peak_bytes;    /* the most that Ferry held of a device's memory */
    uint64_t sums[SUM_COUNT];
} region_path;

/** Add to a path's sum, from any thread. With NULL, it was outside every region that is on. */
void path_charge(const region_path *path, path_sum sum, uint64_t amount);
uint64_t path_sum_outside(path_sum sum);

/* Call these under region_lock. */

/** NULL when out of memory. */
const region_path *path_extend(const region_path *parent, ferry_region region);
void paths_reset(void);
size_t path_count(void);
const region_path *path_at(size_t index);

#endif
