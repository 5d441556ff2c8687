/* Showing a failed budget on a pull request, under GitHub Actions. */
#ifndef PROFILE_CHECK_GITHUB_H
#define PROFILE_CHECK_GITHUB_H

#include "profile/check/budget_excess.h"
#include "profile/ledger/program_error.h"

/** What keeps a budget from holding. */
typedef struct {
    program_errors errors;
    suspect_lines suspects;
    text causes;  /* the errors and the excess, as the verdict prints them */
    text notes;   /* what a run that holds should still know */
    text why_not; /* the same for what could not be checked */
} budget_failure;

/** Under GitHub Actions, print an annotation for each error and each suspect line, and append to the job's
 * Markdown summary. Elsewhere this does nothing. */
void github_report_failure(const char *budget_path, const budget_failure *found);

#endif
