/* What a process prints and saves as it ends. */
#ifndef RUNTIME_EXIT_H
#define RUNTIME_EXIT_H

#include "base/error.h"

/** Read the settings for it, and arrange for it to happen. */
void exit_report_start(void);

/** This process is the child of a fork, whose profile must not take its parent's name. */
void exit_report_after_fork(void);

#endif
