/* The verdict on a run's checks, from their journals. A check passes only if Ferry looked. */
#ifndef PROFILE_CHECK_RUN_VERDICT_H
#define PROFILE_CHECK_RUN_VERDICT_H

#include "profile/check/budget.h"

/** Give the verdicts that are this process's to give, on the guards, the races, the budget and the dumps.
 * Prints each, and returns whether all pass. The run is judged against `limits`, or without them its budget
 * is recorded in `budget_file`. Of a program that failed, only the errors and the excess so far are printed.
 */
bool checks_conclude(const budget *limits, const char *budget_file, bool program_failed);

#endif
