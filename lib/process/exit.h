/* What a process prints and saves as it ends. */
#ifndef PROCESS_EXIT_H
#define PROCESS_EXIT_H

/** Read the settings for it, and register the handlers that do it. */
void exit_report_start(void);

/** This process is the child of a fork, whose profile must not take its parent's name. */
void exit_report_after_fork(void);

#endif
