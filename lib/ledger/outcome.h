/* The end of a run with a budget or dumps: what each process leaves for `ferry run`, and the verdict on all
 * of them. A process that no `ferry run` supervises is a run of its own. */
#ifndef LEDGER_OUTCOME_H
#define LEDGER_OUTCOME_H

#include "ledger/budget_file.h"

/** The exit status of a run that failed a check, if the program's own was 0. */
enum { EXIT_CHECK_FAILED = 3 };

typedef enum { CHECK_BUDGET, CHECK_DUMPS, CHECK_COUNT } check_id;

/** For each check that a `ferry run` judges, these name the folder in which processes leave their outcomes.
 */
extern const char *const outcome_variables[CHECK_COUNT];

bool is_supervised(check_id check);

/** What some process has done. Of a failure it has already said why. */
typedef enum {
    MARK_OVER_BUDGET,
    MARK_DEVICE, /* on the host backend alone, a budget would prove nothing */
    MARK_DUMP_FAILED,
    MARK_COMPARED,
    MARK_COUNT,
} outcome_mark_id;

/** Before the first mark: have this process and those that it forks share theirs. */
ferry_status outcome_share(void);

/** Tell those, and `ferry run` if it judges that check, at once: the process may never reach its exit. */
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
