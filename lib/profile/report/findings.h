/* Findings: what a profile says to fix, by rules that each look for one mistake. */
#ifndef PROFILE_REPORT_FINDINGS_H
#define PROFILE_REPORT_FINDINGS_H

#include "profile/report/report.h"

/** What a finding's time is. */
typedef enum {
    TIME_AT_MOST,  /* the most that the fix could save, or the time that goes there */
    TIME_MEASURED, /* what the fix would save */
    TIME_MODELLED, /* the same, by the cost model */
} time_basis;

/** In the order of a report. */
typedef enum {
    FINDING_ERROR = -1, /* it makes results wrong or ends a long run, and has no time */
    FINDING_PROBLEM,    /* it loses time; the default */
    FINDING_CPU_TIME,   /* the same, but its time is sim's, which does not compare with a modelled one */
    FINDING_INFO,       /* it only says where time goes */
} finding_level;

typedef struct {
    const char *title, *fix;
    finding_level level;
    time_basis basis;
    uint64_t ns;            /* on a rank */
    const ferry_site *site; /* or NULL */
    text evidence;          /* a sentence, not escaped */
} finding;

/** The errors, then the other problems, most time first, and then the rest. */
typedef LIST(finding) finding_list;

ferry_status findings_find(finding_list *out, const profile_snapshot *profile);
/** Why the absence of problems would prove nothing of this profile, as a sentence; NULL if it would. */
const char *findings_doubt(const profile_snapshot *profile);

/** Add a sentence, not escaped, that says what the findings took for a step; nothing if they had none. */
void findings_describe_step(text *out, const profile_snapshot *profile);

/** Whether the run used a device, and so can have transfers. */
bool findings_have_device(const profile_snapshot *profile);

/* In finding_list.c. */

/** Sort the findings, and drop all but the first `count`. */
void findings_keep_first(finding_list *found, size_t count);
size_t findings_problems(const finding_list *found);
void findings_free(finding_list *found);

/** The words that stand before a finding's time and after it. */
const char *finding_time_prefix(const finding *one);
const char *finding_time_suffix(const finding *one);

#endif
