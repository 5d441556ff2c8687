/* The order of a run's launches and transfers, from which a report finds loops that no region marks, and the
 * waits that belong to copies. */
#ifndef PROFILE_ANALYSIS_ORDER_H
#define PROFILE_ANALYSIS_ORDER_H

#include "profile/analysis/lines.h"

/** Later events are not kept, so a longer run is judged by its beginning. */
enum { MAX_ORDERED_EVENTS = 1 << 22 };

/** So many repeats make a loop. */
enum { LOOP_STEPS = 8 };

/** So many of a loop's steps count as every step. */
static inline uint64_t nearly_all(uint64_t count)
{
    return count - count / 10;
}

static inline bool is_nearly_all(uint64_t steps, uint64_t of)
{
    return of > 0 && steps >= nearly_all(of);
}

/** Set at start-up if a report is wanted. */
extern bool keeps_order PRIVATE_EXPORT(keeps_order);

/** These take no lock. `kernel` is anything that is the same for each launch of one kernel, or of one graph.
 */
void order_note_launch(const void *kernel) PRIVATE_EXPORT(order_note_launch);
void order_note_transfer(row_number row);

/** Set the steps of each line that is in a loop, and the copy of each wait that has one. */
ferry_status order_find_loops(line_groups *lines);

void order_reset(void);

#endif
