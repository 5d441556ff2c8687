/* What the rules of the findings share. docs/profile/reports.md gives each rule's thresholds. A new rule is a
 * function, and a row of the table in findings.c. */
#ifndef PROFILE_REPORT_RULES_H
#define PROFILE_REPORT_RULES_H

#include "base/short_name.h"
#include "profile/analysis/order.h"
#include "profile/report/findings.h"

enum {
    MANY_CALLS = 100,
    MIN_FINDING_NS =
        20000000, /* less than this on a rank is noise: the first launches alone take milliseconds */
    MAX_FINDINGS_KEPT = 1000,
};

/** A profile, with the region of its time loop. */
typedef struct {
    const profile_snapshot *profile;
    const region_row *loop, *loop_end;           /* the loop's row and those inside it; NULL without one */
    LIST(const region_row *) siblings;           /* the first few of its siblings that run as often */
    HASH_MAP(const region_row *) kokkos_kernels; /* by the hash of their name */
    HASH_MAP(char) repeated_copies; /* in a job: a set of the kinds and sizes of rows that repeat */
    finding_list *found;
    bool failed;
} search;

/** Add a finding whose time is that of all ranks together, and whose evidence is the formatted text. */
static inline __attribute__((format(printf, 3, 4))) void finding_add(search *in, finding added,
                                                                     const char *format, ...)
{
    TEXT_ADD_VARIADIC(&added.evidence, format);
    added.ns /= in->profile->ranks;
    if (added.evidence.failed || !LIST_ADD(in->found, added)) {
        text_free(&added.evidence);
        in->failed = true;
    }
}

/** The mean over the ranks that ran the region. */
static inline uint64_t calls_on_a_rank(const region_row *row)
{
    return row->calls / (row->ranks ? row->ranks : 1);
}

static inline uint64_t per_rank(const search *in, uint64_t amount)
{
    return amount / in->profile->ranks;
}

static inline const char *name_of(const region_row *row)
{
    return row->path->region->name;
}

/** By name, because a transfer's path leaves out Ferry's own regions. */
static inline bool path_is_in(const region_path *path, const char *name)
{
    while (path && strcmp(path->region->name, name) != 0)
        path = path->parent;
    return path != NULL;
}

static inline bool path_has(const region_path *path, const region_path *wanted)
{
    return path_is_in(path, wanted->region->name);
}

/** Fill in repeated_copies. In advice.c. */
void advice_prepare(search *in);

/** What sim found out about a row of waits, or NULL. In wait_rules.c. */
const wait_verdict *verdict_on_wait(const search *in, const ledger_entry *row);

typedef void finding_rule(search *in);
finding_rule transfers_by_line, managed_back_and_forth; /* transfer_rules.c */
finding_rule needless_waits;                            /* wait_rules.c */
finding_rule errors_of_program, idle_device, launch_bound, longest_kernels, allocation_or_compilation,
    synchronising_timer, imbalance, waiting_for_messages; /* rules.c */

#endif
