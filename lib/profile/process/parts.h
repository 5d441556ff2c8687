/* The parts of Ferry in this process: the profiler, and with libferry the devices and the arrays. The
 * profiler knows the other two only through the `process_part` that each registers when its library is
 * loaded. */
#ifndef PROFILE_PROCESS_PARTS_H
#define PROFILE_PROCESS_PARTS_H

#include "base/lock.h"
#include "profile/report/snapshot.h"

typedef struct {
    mutex *lock;
    bool report_needs_it; /* the report at exit takes it */
} part_lock;

/** Each function may be NULL, but a part of another library needs `start`. */
typedef struct process_part {
    /** The locks that a fork holds, up to a row of zeros. A thread that holds one may take only those after
     * it, and those of the parts that were registered before this one. */
    const part_lock *locks;
    /** Read the part's settings. A failure stops the program. `reports_errors` says whether a report or a
     * check will show the errors that are found in the program, such as races. */
    ferry_status (*start)(bool reports_errors);
    /** In the child of a fork, with every lock held: forget the parent's figures. */
    void (*after_fork)(void);
    /** Wait for all queued work, at the edges of a region under FERRY_SYNC_BEGIN and FERRY_SYNC_END. */
    void (*wait)(void);
    /** Hand the profiler the figures that are still due, such as device times. */
    void (*collect)(void);
    /** Add the part's own facts to a snapshot. */
    void (*describe)(profile_snapshot *profile);
    /** Add lines to the end of the report at exit. */
    void (*conclude)(text *report);
    const struct process_part *earlier; /* the part that was registered before this one */
} process_part;

void parts_add(process_part *part);

/** The part that was registered last. */
const process_part *parts_latest(void);

/** Around a fork, so that the child finds every structure consistent. */
void parts_lock(void);
void parts_unlock(void);

/** Whether this thread holds a lock that the report needs, as when a signal handler has called exit. */
bool holds_report_lock(void);

#endif
