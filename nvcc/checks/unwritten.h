/* Loads of memory that nothing has written. */
#ifndef CHECKS_UNWRITTEN_H
#define CHECKS_UNWRITTEN_H

#include "checks/races.h"

/** For a load of shared memory, or from an allocation that is not all written. `is_written` if this launch
 * has written some of its bytes. */
void unwritten_check(checker *in, const present_access *load, bool is_written);

/** The stores so far have been made. The next is by the thread of this rank, or with UINT_MAX by none. */
void unwritten_settle(checker *in, unsigned rank);

void unwritten_report(checker *in);

#endif
