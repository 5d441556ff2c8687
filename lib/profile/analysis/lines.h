/* The process's rows, grouped by their line and kind while a snapshot is taken. order.c and timeline.c know
 * only the numbers of rows, and add what they find to these groups. */
#ifndef PROFILE_ANALYSIS_LINES_H
#define PROFILE_ANALYSIS_LINES_H

#include "profile/ledger/entry.h"

typedef struct line_group {
    ledger_entry *first; /* of its rows, which gets the line's facts */
    uint64_t count;
    uint64_t timed_count;    /* of its calls, those in the timeline */
    double lost_ns;          /* by those */
    bool is_replayed;        /* savings.c is following a run without it */
    struct line_group *copy; /* of a wait: the copy that it belongs to, or NULL */
} line_group;

typedef struct {
    LIST(line_group) groups;
    uint32_t *group_numbers; /* by row_number: an index of `groups`, from 1 */
    size_t row_count;
} line_groups;

/** NULL for a row that is not there, as after a reset. */
static inline line_group *group_of_row(const line_groups *lines, row_number row)
{
    return row > 0 && row <= lines->row_count ? &lines->groups.items[lines->group_numbers[row] - 1] : NULL;
}

/** Give the snapshot's `stacks`, which hold all the process's rows with their chosen sites, their steps and
 * their lost times. Under
 * ledger_lock. */
ferry_status lines_add_facts(ledger_snapshot *snapshot);

#endif
