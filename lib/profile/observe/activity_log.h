/* The activities that this process has observed: totals for all of them, and a row for each of the first. */
#ifndef PROFILE_OBSERVE_ACTIVITY_LOG_H
#define PROFILE_OBSERVE_ACTIVITY_LOG_H

#include "base/lock.h"
#include "profile/report/activity.h"

/** Guards the log, and the launches and ranges that lib/profile/observe remembers. */
extern mutex observe_lock;

/** Returns a copy of the activity's name that lasts until exit, or NULL when out of memory. */
const char *activity_record(const activity *happened);

/** Count records that a source lost. */
void activities_dropped(uint64_t count);

ferry_status activities_snapshot(activity_snapshot *out);
void activities_reset(void);

#endif
