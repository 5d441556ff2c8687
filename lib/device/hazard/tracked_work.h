/* A piece of work from its call until it has been checked, and the check. Call these functions under
 * hazard_lock. */
#ifndef DEVICE_HAZARD_TRACKED_WORK_H
#define DEVICE_HAZARD_TRACKED_WORK_H

#include "device/hazard/history.h"

typedef struct tracked_work {
    work_label label;
    timeline *on;
    uint64_t called; /* the waits that ended before this number come before it; in a graph, the launch's */
    vector_clock before;
    access_set accesses;
    int device;
    bool is_complete;       /* the accesses are all that it makes */
    bool is_unordered;      /* with earlier work, when it was queued */
    purpose_kind host_need; /* why the host may need it to have ended, or PURPOSE_NONE */
    wait_line *wait_before; /* an explicit wait with no work between it and this; or NULL */
    struct tracked_work *previous, *next;
} tracked_work;

/** Report the races with the work in the history, and note the waits that prevent one. With `only_with_mpi`,
 * other races are not reported. */
void work_check(const tracked_work *work, bool only_with_mpi);

/** The same with work that has not run, and so is not in the history. */
void work_check_against(const tracked_work *work, const tracked_work *pending);

/** The host may use these bytes from now on, unseen. Keep the waits that let it, and say whether any work
 * that touches them has not been waited for. */
bool work_allow_host(address_range bytes, uint64_t now);

#endif
