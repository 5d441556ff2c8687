/* Showing a failed budget on a pull request, under GitHub Actions. */
#ifndef LEDGER_GITHUB_H
#define LEDGER_GITHUB_H

#include "ledger/budget_verdict.h"

/** Under GitHub Actions, print an annotation for each suspect line, and append to the job's Markdown summary.
 * `excess` and `why_not`, which may be NULL, are the verdict's text as it was printed. Elsewhere this does
 * nothing. */
void github_report_failure(const char *budget_path, const suspect_lines *suspects, const text *excess,
                           const text *why_not);

#endif
