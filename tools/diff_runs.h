/* One side of `ferry diff`: the times of one or more runs, reduced to a figure and its uncertainty for each
 * region. */
#ifndef TOOLS_DIFF_RUNS_H
#define TOOLS_DIFF_RUNS_H

#include "read.h"

typedef struct {
    uint64_t median_ns, least_ns; /* over the runs */
    double variance;              /* of that median */
} timing;

typedef struct {
    const region_path *path;
    uint64_t calls;
    bool has_launches;
    timing host, device; /* the host's is without its waits */
    timing host_less_launches;
} compared_region;

typedef struct {
    /* The run whose number of transfers is the median. Only its transfers are compared. */
    profile_snapshot typical;
    bool transfers_vary;
    bool has_device;                    /* every run has device times */
    size_t most_unseen;                 /* lines on what Ferry did not see, in the run that has most */
    const char *least_seen, *host_only; /* that run's path; and that of one without a device, or NULL */
    timing all;                         /* of all regions, with their waits */
    LIST(compared_region) regions;
} diff_side;

/** Read `count` profiles, or with %r jobs, keeping the rows that have `part` unless that is NULL. */
ferry_status diff_side_read(diff_side *out, saved_paths *table, char *const *paths, int count,
                            const char *part, bool is_forced);
void diff_side_free(diff_side *side);

#endif
