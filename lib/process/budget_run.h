/* This process's part in a run with a budget. */
#ifndef PROCESS_BUDGET_RUN_H
#define PROCESS_BUDGET_RUN_H

#include <ferry/status.h>

/** Read the settings for it, and the budget. */
ferry_status budget_run_start(void);

bool budget_run_is_on(void);

/** At exit. False if the process should fail. A child leaves the verdict on the whole run to its parent. */
bool budget_run_finish(int exit_status, bool is_child);

#endif
