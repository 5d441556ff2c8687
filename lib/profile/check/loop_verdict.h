/* Judging a run's loops, and what it does outside them, against a budget's sections for those. */
#ifndef PROFILE_CHECK_LOOP_VERDICT_H
#define PROFILE_CHECK_LOOP_VERDICT_H

#include "profile/check/github.h"

/** Add each excess and its lines to `found`, and notes for a run that holds. `missed` gets a line if the run
 * never reached the budget's main loop. */
ferry_status loops_judge(budget_failure *found, text *missed, const budget *limits, const journal *history);

#endif
