/* Following a budget, or recording one, while the program runs. Both follow the program's regions by name,
 * whatever tags are on, and write each transfer into the budget's journal under the section that it counts
 * for. Only limits per call are checked here. All others are judged from the totals at the end
 * (budget_excess.h), so the verdict does not depend on the order in which threads and processes ran. */
#ifndef PROFILE_CHECK_BUDGET_CHECK_H
#define PROFILE_CHECK_BUDGET_CHECK_H

#include "profile/check/budget.h"

/** Start one or the other, after joining the journal and before the program registers a region. */
ferry_status budget_start_checking(const char *path);
void budget_start_recording(const char *step, uint64_t warmup_steps);

/* What the region watcher and the ledger call. */

bool budget_wants(const char *region_name);
void budget_enter(const region_info *region);
void budget_leave(const region_info *region);
/** Under ledger_lock. The second is for an entry whose thread and region are not known. */
void budget_charge(const ledger_entry *entry);
void budget_charge_outside(const ledger_entry *entry);

/** The budget that is being checked; empty if there is none. */
const budget *budget_in_force(void) PRIVATE_EXPORT(budget_in_force);

/** In the child of a fork, under ledger_lock: from now on, write records of the child's own. */
void budget_after_fork(void);

#endif
