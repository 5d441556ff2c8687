/* This process's profile, gathered from every part. */
#ifndef PROFILE_PROCESS_PROFILE_H
#define PROFILE_PROCESS_PROFILE_H

#include "profile/report/report.h"

/** Waits for the work whose device times are still due. */
ferry_status profile_take(profile_snapshot *out);

/** Bring all figures and events up to date, as profile_take does first. */
void profile_collect(void);

#endif
