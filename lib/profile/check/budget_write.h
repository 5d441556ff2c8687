/* The text of a recorded budget. */
#ifndef PROFILE_CHECK_BUDGET_WRITE_H
#define PROFILE_CHECK_BUDGET_WRITE_H

#include "profile/check/run_lines.h"

/** Add the file for a run, as an update of `previous`, which may be empty. `kept_edits` counts the recorded
 * lines that someone had edited, and that stay as they are. */
ferry_status budget_write(text *out, size_t *kept_edits, const run_lines *run,
                          const uint64_t conditions_of_run[CONDITION_COUNT], const budget *previous);

#endif
