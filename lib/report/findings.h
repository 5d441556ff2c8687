/* Findings: what a profile says to fix, by rules that each look for one mistake. */
#ifndef REPORT_FINDINGS_H
#define REPORT_FINDINGS_H

#include "report/report.h"

typedef struct {
    const char *title, *fix;
    bool is_problem;        /* otherwise it only says where time goes */
    bool is_error;          /* a problem that makes results wrong, and has no time */
    uint64_t ns;            /* the most that fixing it could save on a rank, or the time that goes there */
    const ferry_site *site; /* or NULL */
    text evidence;          /* a sentence, not escaped */
} finding;

/** The errors, then the other problems, most time first, and then the rest. */
typedef LIST(finding) finding_list;

ferry_status findings_find(finding_list *out, const profile_snapshot *profile);
size_t findings_problems(const finding_list *found);
/** Why the absence of problems would prove nothing of this profile, as a sentence; NULL if it would. */
const char *findings_doubt(const profile_snapshot *profile);
void findings_free(finding_list *found);

/* For rules.c. */

/** A profile, with its time loop: of the outermost regions that repeat, the one with most work. */
typedef struct {
    const profile_snapshot *profile;
    const region_row *loop, *loop_end; /* the loop's row and those inside it; NULL without one */
    LIST(const region_path *) beside;  /* the first few of its siblings that run as often */
    finding_list *found;
    bool failed;
} search;

/** A region that runs this often on a thread is in a loop. */
enum { LOOP_CALLS = 10 };

/** The mean over the ranks that ran the region. */
static inline uint64_t calls_on_a_rank(const region_row *row)
{
    return row->calls / (row->ranks ? row->ranks : 1);
}

static inline uint64_t nearly_all(uint64_t count)
{
    return count - count / 10;
}

typedef void finding_rule(search *in);
extern finding_rule *const finding_rules[];

#endif
