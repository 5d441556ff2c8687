/* Setting what a run did in a section against the section's limits. Every section of every version of a
 * budget is judged by this. */
#ifndef PROFILE_CHECK_BALANCE_H
#define PROFILE_CHECK_BALANCE_H

#include "profile/check/budget.h"

/** The pools that a transfer may draw on. */
typedef struct {
    uint32_t pools; /* a bit for each */
    bool is_unlimited, spans_calls;
} pool_choice;

pool_choice pools_covering(const budget_section *section, const ledger_entry *entry);

typedef struct {
    ledger_entry entry;
    uint32_t pools;
} charged_row;

typedef struct {
    LIST(charged_row) rows;
    /* balance_settle sets these. */
    traffic excess[LIMITED_KIND_COUNT];
    traffic left[MAX_POOLS]; /* of each pool's limit for the whole run */
    ferry_kinds own_excess;  /* the kinds in which one of Ferry's own calls may be the excess */
} balance;

/** For a run with so many calls of the section, and so many steps. */
void balance_settle(balance *sum, const budget_section *section, uint64_t calls, uint64_t steps);

static inline bool is_any(traffic figures)
{
    return figures.count > 0 || figures.bytes > 0;
}

#endif
