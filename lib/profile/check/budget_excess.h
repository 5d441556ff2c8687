/* The end of a run with a budget: judging its sections of regions and functions, and its conditions. */
#ifndef PROFILE_CHECK_BUDGET_EXCESS_H
#define PROFILE_CHECK_BUDGET_EXCESS_H

#include "profile/check/budget_records.h"

/** A source line that could be the cause of a section's excess, with its transfers of one kind. */
typedef struct {
    ledger_entry transfers;
    const char *where;    /* interned, as is the next: the section, in words */
    const char *sentence; /* what the line adds, if the budget tells that it is new. Or NULL */
} suspect_line;
typedef LIST(suspect_line) suspect_lines;

/** Add each excess to `report`, with the lines that could be its cause, and add those lines to `suspects`.
 * Nothing if there is none. */
ferry_status budget_describe_excess(text *report, suspect_lines *suspects, const budget *limits,
                                    const journal *shared);

/** Add a line for each region that the budget needs and that never ran. */
ferry_status budget_describe_unchecked(text *report, const budget *limits, const journal *shared);

/** Add a line for each condition that the budget states and the run did not have: of those that must match,
 * or of the others. */
void budget_describe_other_conditions(text *out, const budget *limits, const journal *shared,
                                      bool must_match);

#endif
