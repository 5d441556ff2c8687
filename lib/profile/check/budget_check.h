/* A budget while the program runs. Its loops need only the history (ledger/history.h). For its sections of
 * regions and functions, this follows the program's regions by name, whatever tags are on, and writes each
 * transfer into the budget's journal under the section that it counts for. Only limits per call are checked
 * here. All others are judged from the totals at the end, so the verdict does not depend on the order in
 * which threads and processes ran. */
#ifndef PROFILE_CHECK_BUDGET_CHECK_H
#define PROFILE_CHECK_BUDGET_CHECK_H

#include "profile/check/budget.h"

/** Start one or the other, after joining the journal and before the program registers a region. */
ferry_status budget_start_checking(const char *path);
void budget_start_recording(const char *path);

/* What the region watcher and the ledger call. */

bool budget_wants(const char *region_name);
void budget_enter(const region_info *region);
void budget_leave(const region_info *region);
/** Under ledger_lock. The second is for an entry whose thread and region are not known. */
void budget_charge(const ledger_entry *entry);
void budget_charge_outside(const ledger_entry *entry);

/** The budget that is being checked. While one is recorded it has only its step, and otherwise it is empty.
 */
const budget *budget_in_force(void);

/** The value that sim should imitate: that of the condition's setting, or else the one that the budget being
 * checked states or implies, or else `otherwise`. Start-up refuses a wrong setting. */
uint64_t budget_wanted_condition(condition_id id, uint64_t otherwise) PRIVATE_EXPORT(budget_wanted_condition);

/** Tell the recording or the check which value this run has. It is cheap to repeat. */
void budget_note_condition(condition_id id, uint64_t value) PRIVATE_EXPORT(budget_note_condition);

/** In the child of a fork, under ledger_lock: from now on, write records of the child's own. */
void budget_after_fork(void);

#endif
