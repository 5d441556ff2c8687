/* Naming what is new in a run that went over its budget. */
#ifndef PROFILE_CHECK_BLAME_H
#define PROFILE_CHECK_BLAME_H

#include "profile/check/budget_excess.h"
#include "profile/check/run_lines.h"

/** Calls and bytes for each step of a loop, or outside loops in total. */
typedef struct {
    double count, bytes;
} amount;

typedef struct {
    const path_line *line;
    amount amount;
} weighed_line;

typedef LIST(weighed_line) weighed_lines;

/** A section of the run beside its limits, both in the same unit. */
typedef struct {
    const run_section *section;
    weighed_lines found, allowed; /* the latter only those with a call path */
    ferry_kinds over_in_count, over_in_bytes;
} comparison;

/** Whether the line counts for that kind. A blocking copy counts as a wait too. */
static inline bool counts_as(const allowance *line, ferry_kinds kind)
{
    return (line->covers.kinds & kind) || (kind == FERRY_WAIT && line->blocks);
}

/** Add to `out` and to `suspects` the lines of the program that caused the excess of these comparisons. Each
 * line of `out` starts with `prefix`. */
ferry_status blame_lines(text *out, suspect_lines *suspects, const comparison *all, size_t count,
                         run_lines *run, const budget *limits, const char *prefix);

/** Add "2 to_host (16 B)". */
void amount_print(text *out, ferry_kinds kind, amount figures);

#endif
