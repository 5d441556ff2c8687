/* How many of a run's CUDA kernels sim has checked for hazards. A long run is sampled. */
#ifndef PROFILE_LEDGER_HAZARD_COVERAGE_H
#define PROFILE_LEDGER_HAZARD_COVERAGE_H

#include "profile/ledger/journal.h"

/** A launch has run. `is_checkable` unless the checks are off, or its kernel is not instrumented. */
void hazard_coverage_count_launch(bool is_checked, bool is_checkable)
    PRIVATE_EXPORT(hazard_coverage_count_launch);

/** For a verdict: add "; 12 of 340 launches were checked for hazards", unless the run had none. */
void hazard_coverage_describe(text *out, const journal *shared);

/** For a report: add a line, if this process has launches that were not checked. */
void hazard_coverage_add_note(text *notes) PRIVATE_EXPORT(hazard_coverage_add_note);

#endif
