/* What the processes of a run write into a budget's journal, beside the rows of their transfers. */
#ifndef PROFILE_CHECK_BUDGET_RECORDS_H
#define PROFILE_CHECK_BUDGET_RECORDS_H

#include "profile/check/budget.h"
#include "profile/ledger/journal_rows.h"

/** One process's calls of one section. Its transfers name this record as their owner. */
typedef struct {
    record_head head;
    section_kind kind;
    uint64_t begun, checked;   /* the latter are those past the warm-up */
    uint64_t exceeded;         /* the calls that went over a limit per call */
    uint64_t first_exceeded;   /* the number of the first of those */
    traffic worst[KIND_COUNT]; /* by kind: the most that one of them transferred */
    char name[];
} calls_record;

static inline const calls_record *owner_of(const journal *shared, const transfer_record *row)
{
    return (const calls_record *)journal_record(shared, row->group.owner);
}

/** A value that a condition had in a process. */
typedef struct {
    record_head head;
    condition_id id;
    uint64_t value;
} condition_record;

/** The highest value of any process, or 0. */
static inline uint64_t condition_of_run(const journal *shared, condition_id id)
{
    uint64_t value = 0;
    FOR_RECORDS(condition_record, record, shared, RECORD_CONDITION)
        if (record->id == id)
            value = max_of(value, record->value);
    return value;
}

/** The name by which a budget knows a site's function; NULL if the site has no source line. */
static inline const char *function_of(const ferry_site *site)
{
    return site->line > 0 && *site->function && strcmp(site->function, "?") != 0 ? site->function : NULL;
}

#endif
