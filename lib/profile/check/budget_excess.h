/* The end of a run with a budget: judging its journal, or making a budget from it. */
#ifndef PROFILE_CHECK_BUDGET_EXCESS_H
#define PROFILE_CHECK_BUDGET_EXCESS_H

#include "profile/check/budget_records.h"

/** A source line that could be the cause of a section's excess, with its transfers of one kind. */
typedef struct {
    const budget_section *section;
    ledger_entry transfers;
} suspect_line;
typedef LIST(suspect_line) suspect_lines;

/** Add each excess to `report`, with the lines that could be its cause, and add those lines to `suspects`.
 * Nothing if there is none. */
ferry_status budget_describe_excess(text *report, suspect_lines *suspects, const budget *limits,
                                    const journal *shared);

/** Add a line for each region that the budget needs and that never ran, and one for the wrong kind of MPI. */
ferry_status budget_describe_unchecked(text *report, const budget *limits, const journal *shared);

/** Fill in an empty budget that allows exactly the run's transfers, and grows with the number of steps. In
 * budget_infer.c. `step` is the region that the user named as the step, or NULL. */
ferry_status budget_infer(budget *out, const journal *shared, const char *step);

#endif
