/* The result of a run that checks a budget or compares dumps. Each process leaves its outcome for `ferry
 * run`, which gives one verdict on all of them. A process that no `ferry run` supervises judges itself. */
#ifndef LEDGER_OUTCOME_H
#define LEDGER_OUTCOME_H

#include "ledger/budget_file.h"

/** The exit status of a run that failed a check, if the program's own was 0. */
enum { EXIT_CHECK_FAILED = 3 };

typedef enum { CHECK_BUDGET, CHECK_DUMPS, CHECK_COUNT } check_id;

/** By check: the environment variable in which `ferry run` names the folder for the processes' outcomes. */
extern const char *const outcome_variables[CHECK_COUNT];

bool is_supervised(check_id check);

/** A fact about the run that any of its processes can set. One that fails has printed the cause itself. */
typedef enum {
    MARK_OVER_BUDGET,
    MARK_DEVICE, /* on the host backend alone, a budget would prove nothing */
    MARK_DUMP_FAILED,
    MARK_COMPARED,
    MARK_COUNT,
} outcome_mark_id;

/** Put the marks in memory that forked children share. Call it before the first outcome_mark. */
ferry_status outcome_share(void);

/** Set a mark, and tell `ferry run` at once, since the process may never reach its exit handlers. */
void outcome_mark(outcome_mark_id mark);
bool outcome_is_marked(outcome_mark_id mark);

typedef struct {
    budget seen;
    bool marks[MARK_COUNT];
} run_outcome;

void outcome_free(run_outcome *found);

ferry_status outcome_leave(const run_outcome *found);

/** Merge what the processes left, and remove the folder. */
ferry_status outcome_gather(run_outcome *found, const char *folder);

/** Judge against `limits`, or without them write the budget to `path`. Prints the outcome; true if good. */
bool outcome_conclude(const run_outcome *found, const budget *limits, const char *path);

#endif
