/* The regions at one moment, threads added up: all that reports know of the profiler. */
#ifndef PROFILE_SNAPSHOT_H
#define PROFILE_SNAPSHOT_H

#include "profile/path.h"

typedef struct {
    const region_path *path;
    uint64_t calls, unfinished, threads;
    uint64_t total_ns, self_ns;
    uint64_t thread_min_ns, thread_max_ns;
} region_row;

/** A tree, written out: each row is followed by its children, the longest first. */
typedef LIST(region_row) region_rows;

/** The caller frees the items, also after a failure. */
ferry_status regions_snapshot(region_rows *rows);

#endif
