/* Checking a run against a budget, or recording a budget. Both follow the program's regions by name, whatever
 * tags are on. A call of a region is charged with its own thread's transfers, and with those of any thread
 * that has no budgeted call open, since such a thread may be its worker. */
#ifndef LEDGER_BUDGET_CHECK_H
#define LEDGER_BUDGET_CHECK_H

#include "ledger/budget_file.h"

/** Start checking or recording, before the program registers a region. `on_excess` is called under
 * ledger_lock when a call first goes over, for a process that may never reach its exit handlers. */
ferry_status budget_start_checking(const char *path, void (*on_excess)(void));
void budget_start_recording(uint64_t warmup_calls);

/* What the runtime's region watcher and the ledger call. */
bool budget_wants(const char *region_name);
void budget_enter(const region_info *region);
void budget_leave(const region_info *region);
void budget_charge(const ledger_entry *entry); /* under ledger_lock */

/** Record whether this run's MPI is CUDA-aware. */
void budget_note_mpi(mpi_kind kind);

/** End the open calls. Put into `seen` the regions that had a call checked or recorded, with what a
 *  recording found them to need, and add each excess to `report`, with its sites. */
ferry_status budget_finish(budget *seen, text *report);

/** The budget that is being checked. */
const budget *budget_in_force(void);

/** In the child of a fork, under ledger_lock: forget the parent's calls. */
void budget_after_fork(void);

#endif
