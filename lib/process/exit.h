/* What a process prints and saves as it ends. */
#ifndef PROCESS_EXIT_H
#define PROCESS_EXIT_H

#include "base/error.h"

/** Read the settings for it, and arrange for it to happen, unless the thread that exits `holds_lock` that the
 * report needs. */
void exit_report_start(bool (*holds_lock)(void));

/** This process is the child of a fork, whose profile must not take its parent's name. */
void exit_report_after_fork(void);

#endif
