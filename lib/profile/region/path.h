/* Paths of nested regions, such as step/push, and a table that keeps each path once. Within a table, a
 * pointer to a path is its identity. The running process has one table (live_paths.h), and so has the reader
 * of a saved profile. */
#ifndef PROFILE_REGION_PATH_H
#define PROFILE_REGION_PATH_H

#include "base/hash_map.h"

#include <ferry/region.h>
#include <string.h>

enum { MAX_REGIONS = FERRY_REGION_LIMIT_, MAX_NAME_BYTES = 4096, MAX_NESTING = 1024 };

/* The tag of timed regions, and the name of the region in which they wait for the device. */
#define TIMED_TAG "timed"
#define TIMER_REGION "ferry.sync.timer"

/** Whether regions of this tag are a library's, and so no part of the program's own structure: NVTX ranges in
 * a named domain, as CUB and XLA have them, and Kokkos's kernels and copies. */
static inline bool is_library_tag(const char *tag)
{
    return strncmp(tag, "nvtx.", 5) == 0 || strncmp(tag, "kokkos.", 7) == 0;
}

/** A region's name and tag. It never changes. */
typedef struct {
    const char *name;
    const char *tag;
    ferry_region handle;    /* from 1, without gaps */
    bool built_in;          /* one of Ferry's, which the path of a ledger entry leaves out */
    bool watched;           /* by a guard or a budget */
    const ferry_site *site; /* that first registered it, or NULL */
} region_info;

/** The figures that the gates add up for a path, beside its time on the host. */
typedef enum {
    SUM_DEVICE_NS,
    SUM_DEVICE_BYTES,
    SUM_LAUNCHES,
    SUM_MESSAGES,
    SUM_MESSAGE_BYTES,
    SUM_ITERATIONS, /* of a solver. Unlike the others, a row's does not include its children's. */
    SUM_COUNT
} path_sum;

typedef struct region_path {
    const struct region_path *parent; /* NULL for an outermost region. The empty path is NULL too. */
    const region_info *region;
    size_t index; /* in its table: from 0, and higher than its parent's */
    int depth;    /* 0 for an outermost region */
    /* Only in the running process's table, where they change atomically. */
    const ferry_site *site; /* the first line that entered the region here */
    uint64_t peak_bytes;    /* the most device memory that Ferry held */
    uint64_t sums[SUM_COUNT];
    struct region_path *mirror; /* gets the same peak and sums, for another process to read; or NULL */
} region_path;

/** The path's index from 1, or 0 for the empty path. */
static inline size_t path_number(const region_path *path)
{
    return path ? path->index + 1 : 0;
}

typedef HASH_MAP(region_path) path_table;

/** Find or add the path of `region` inside `parent`. NULL when out of memory. */
const region_path *path_table_extend(path_table *paths, const region_path *parent, const region_info *region);

#endif
