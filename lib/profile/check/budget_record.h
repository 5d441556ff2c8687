/* Recording a run as a budget. */
#ifndef PROFILE_CHECK_BUDGET_RECORD_H
#define PROFILE_CHECK_BUDGET_RECORD_H

#include "profile/ledger/journal.h"

/** Write the run's budget, or update the one at `path`, and say so. */
ferry_status budget_record(const char *path, const journal *shared);

#endif
