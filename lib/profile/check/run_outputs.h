/* The outputs that a run's settings ask for: a profile, a trace, a budget and dumps. They are checked before
 * the run, and under `ferry run` the journal of CHECK_OUTPUTS tells afterwards whether any was lost. */
#ifndef PROFILE_CHECK_RUN_OUTPUTS_H
#define PROFILE_CHECK_RUN_OUTPUTS_H

#include "profile/ledger/journal.h"

/** Refuse outputs that cannot be written, that would replace what they must not, or that share a path. It
 * creates the folder for dumps. The command passes `is_command`, since %p is not its own process id, and
 * whoever will write the recorded budget passes `writes_budget`. */
ferry_status run_outputs_check(bool is_command, bool writes_budget);

/** For `ferry run`, after the program's end: whether the profile and the trace were written. Says why not. */
bool run_outputs_conclude(const journal *shared, bool program_failed);

#endif
