/* What needs all of the library's locks at once: a fork, and an exit from a signal handler. */
#ifndef PROFILE_PROCESS_LOCKS_H
#define PROFILE_PROCESS_LOCKS_H

#include <stdbool.h>

/** Around a fork, so that the child finds every structure whole. */
void lock_all(void);
void unlock_all(void);

/** Whether the calling thread holds a lock that the report at exit needs. */
bool holds_report_lock(void);

#endif
