/* The end of a run with a budget: what each process leaves for `ferry run`, and the verdict on all of them.
 * A process that no `ferry run` supervises is a run of its own. */
#ifndef LEDGER_VERDICT_H
#define LEDGER_VERDICT_H

#include "ledger/budget.h"

/** The exit status of a run that failed its budget, if the program's own was 0. */
enum { EXIT_OVER_BUDGET = 3 };

/** Names the folder in which processes leave their findings. */
#define FINDINGS_VARIABLE "FERRY_INTERNAL_FINDINGS"

typedef struct {
    budget seen;
    bool failed;     /* a process has already said why */
    bool saw_device; /* on the host backend alone, a budget would prove nothing */
} findings;

void findings_free(findings *found);

/** This process's. Prints its excesses. */
void findings_take(findings *found);

ferry_status findings_leave(const findings *found, const char *folder);

/** Merge what the processes left, and remove the folder. */
ferry_status findings_gather(findings *found, const char *folder);

/** Judge against `limits`, or without them write the budget to `path`. Prints the outcome; true if good. */
bool findings_conclude(const findings *found, const budget *limits, const char *path);

#endif
