/* Keeping the process's activities, and copying them into a snapshot. */
#include "profile/observe/activity_log.h"

#include <string.h>

mutex observe_lock = MUTEX_INITIALIZER;

static activity_tally process;
static LIST(activity) rows;
static uint64_t unlisted, dropped;

const char *activity_record(const activity *happened)
{
    uint64_t ns = happened->end > happened->start ? happened->end - happened->start : 0;
    LOCKED(&observe_lock);
    const activity_total *total = activity_tally_add(&process, &(activity_total){.kind = happened->kind,
                                                                                 .name = happened->name,
                                                                                 .count = happened->end != 0,
                                                                                 .total_ns = ns,
                                                                                 .min_ns = ns,
                                                                                 .max_ns = ns});
    activity row = *happened;
    row.name = total ? total->name : NULL;
    unlisted += !total || rows.count == MAX_ACTIVITY_ROWS || !LIST_ADD(&rows, row);
    return row.name;
}

void activities_dropped(uint64_t count)
{
    LOCKED(&observe_lock);
    dropped += count;
}

static int earliest_first(const void *left, const void *right)
{
    const activity *a = left, *b = right;
    if (a->start != b->start)
        return a->start - 1 < b->start - 1 ? -1 : 1; /* an unknown start comes last */
    return (a->correlation > b->correlation) - (a->correlation < b->correlation);
}

ferry_status activities_snapshot(activity_snapshot *out)
{
    LOCKED(&observe_lock);
    REQUIRE_MEMORY(LIST_RESERVE(&out->rows, rows.count));
    if ((out->rows.count = rows.count) > 0)
        qsort(memcpy(out->rows.items, rows.items, rows.count * sizeof(activity)), rows.count,
              sizeof(activity), earliest_first);
    out->unlisted = unlisted;
    out->dropped = dropped;
    return activity_tally_snapshot(out, &process);
}

void activities_reset(void)
{
    LOCKED(&observe_lock);
    rows.count = unlisted = dropped = 0;
    for (size_t i = 0; i < process.count; i++)
        *process.items[i] = (activity_total){.kind = process.items[i]->kind, .name = process.items[i]->name};
}
