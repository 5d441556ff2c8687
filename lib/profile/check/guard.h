/* Guards, which allow, log or forbid a transfer before it is queued. */
#ifndef PROFILE_CHECK_GUARD_H
#define PROFILE_CHECK_GUARD_H

#include "base/text.h"
#include "profile/check/guard_rule.h"

/** FERRY_ERR_FORBIDDEN if this thread's guards refuse the transfer. Logs it if they ask for that. */
ferry_status guard_admit(const ledger_entry *entry);

/** Guard regions by name, from "REGION[=WORD,...];...". Called at start-up. */
ferry_status guards_configure(const char *description);

/** Raise SIGTRAP wherever a guard logs or forbids. */
void guards_trap(bool trap);

/* The region watcher's hooks. A graph's replay calls them too, to check all of its transfers before it runs
 * any. */
bool guards_want(const char *region_name);
void guards_enter(const region_info *region);
void guards_leave(const region_info *region);

#endif
