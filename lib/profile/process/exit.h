/* What a process prints and saves as it ends. */
#ifndef PROFILE_PROCESS_EXIT_H
#define PROFILE_PROCESS_EXIT_H

#include <ferry/status.h>

/** Read the settings for it, and register the handlers that do it. Fails if a trace cannot start. */
ferry_status exit_report_start(void);

/** Whether a profile will be printed, saved or traced. */
bool exit_report_is_wanted(void);

/** This process is the child of a fork, whose profile must not take its parent's name. */
void exit_report_after_fork(void);

#endif
