/* This process's part in the checks that the settings ask for: a budget, guards and dumps. */
#ifndef PROFILE_PROCESS_RUN_CHECKS_H
#define PROFILE_PROCESS_RUN_CHECKS_H

#include "profile/region/registry.h"

/** Follows the regions that guards and budgets name. */
extern const region_watcher checks_watcher;

/** Read the settings for them, and join their journals. */
ferry_status checks_start(void);

/** Whether the run has a budget, a recording, a guard or --fail-on-race. All of them fail on a race. */
bool checks_judge_transfers(void);

/** At exit: give the verdicts that are this process's to give. False if the process should fail. */
bool checks_finish(bool program_failed);

#endif
