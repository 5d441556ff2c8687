/* What a report takes from the order of a run's calls: each line's steps, and the waits that belong to
 * copies. */
#ifndef PROFILE_ANALYSIS_ORDER_H
#define PROFILE_ANALYSIS_ORDER_H

#include "profile/analysis/lines.h"
#include "profile/loops/loops.h"

/** So many of a loop's steps count as every step. */
static inline uint64_t nearly_all(uint64_t count)
{
    return count - count / 10;
}

static inline bool is_nearly_all(uint64_t steps, uint64_t of)
{
    return of > 0 && steps >= nearly_all(of);
}

/** Set the snapshot's step, the steps of each line that is in a time loop, and the copy of
 * each wait that has one. */
ferry_status order_find_loops(ledger_snapshot *out, line_groups *lines);

#endif
