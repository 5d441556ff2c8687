/* Choosing the launches that are checked. */
#ifndef CHECKS_SAMPLING_H
#define CHECKS_SAMPLING_H

#include "checks/checker.h"

/** The bytes of pinned memory that a launch has read and written. */
typedef struct {
    uint64_t read, written;
} pinned_bytes;

/** What is known of the launches that have one kernel and line, and the same sorts of pointers. The fields
 * are under checks_lock. */
struct launch_history {
    bool has_run, has_pinned_argument;
    /* Of the latest that was checked. */
    double work_per_thread;
    pinned_bytes pinned;
    bool waits_for_host; /* or for other work: one of them has spun for long */
};

/** NULL if the launch cannot be checked, or if the checks are off. */
launch_history *sampling_find_history(const kernel_launch *launch);

/** The work that may go into checking this launch, in accesses. 0 if it is to run unchecked. */
int64_t sampling_allow(const kernel_launch *launch, bool is_urgent);

/** The launch was checked, for this much work. */
void sampling_charge(const kernel_launch *launch, bool is_urgent, int64_t work, uint64_t blocks_begun);

#endif
