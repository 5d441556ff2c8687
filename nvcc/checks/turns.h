/* One block of a checked launch runs at a time. */
#ifndef CHECKS_TURNS_H
#define CHECKS_TURNS_H

#include "checks/checker.h"

/** The stores so far have been made. The next is by the thread of this rank, or with UINT_MAX by none. */
void checker_settle(checker *in, unsigned rank);

/** Its allowance is spent: the rest of the launch runs unchecked, and on all of the host's threads. */
void checker_cut_short(checker *in);

#endif
