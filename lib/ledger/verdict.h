/* The end of a run with a budget: what each process leaves for `ferry run`, and the verdict on all of them.
 * A process that no `ferry run` supervises is a run of its own. */
#ifndef LEDGER_VERDICT_H
#define LEDGER_VERDICT_H

#include "ledger/budget.h"

/** The exit status of a run that failed its budget, if the program's own was 0. */
enum { EXIT_OVER_BUDGET = 3 };

/** Names the folder in which processes leave their outcomes. */
#define OUTCOMES_VARIABLE "FERRY_INTERNAL_OUTCOMES"

typedef struct {
    budget seen;
    bool failed;     /* a process has already said why */
    bool saw_device; /* on the host backend alone, a budget would prove nothing */
} budget_outcome;

void outcome_free(budget_outcome *found);

/** This process's. Prints its excesses. */
void outcome_take(budget_outcome *found);

ferry_status outcome_leave(const budget_outcome *found, const char *folder);

/** Merge what the processes left, and remove the folder. */
ferry_status outcome_gather(budget_outcome *found, const char *folder);

/** Judge against `limits`, or without them write the budget to `path`. Prints the outcome; true if good. */
bool outcome_conclude(const budget_outcome *found, const budget *limits, const char *path);

#endif
