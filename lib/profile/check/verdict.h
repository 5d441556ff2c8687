/* The verdict on a run's budget and guards, from their journals. A check passes only if Ferry looked. */
#ifndef PROFILE_CHECK_VERDICT_H
#define PROFILE_CHECK_VERDICT_H

#include "profile/check/budget.h"
#include "profile/ledger/journal.h"

/** Judge against `limits`, or without them write the recorded budget to `path`. Prints the outcome, and
 * returns whether it is good. Of a program that failed, it prints only the errors and the excess so far. */
bool budget_conclude(const journal *shared, const budget *limits, const char *path, bool program_failed);

/** The same for the guards that the settings put on regions. */
bool guards_conclude(const journal *shared, bool program_failed);

/** The same for --fail-on-race. */
bool races_conclude(const journal *shared, bool program_failed);

#endif
