/* A line of the program as the findings about transfers and allocations judge it. */
#ifndef PROFILE_REPORT_TRANSFER_LINE_H
#define PROFILE_REPORT_TRANSFER_LINE_H

#include "profile/report/rules.h"

enum { TINY_BYTES = 1024 };

/** The rows of one site, kind and reason. */
typedef struct {
    ledger_entry sum;         /* with the path of the most frequent row */
    uint64_t ranks;           /* that run it, which may be one alone */
    uint64_t cost_ns;         /* on each of them */
    const region_row *region; /* the loop's region, or a sibling that runs as often, if the line is in one */
    uint64_t in_region;       /* the count there */
    enum { KOKKOS_NONE, KOKKOS_LAUNCH, KOKKOS_REDUCTION } kokkos; /* what some of its calls were part of */
} line;

static inline bool crosses(const line *at)
{
    return at->sum.kind & (FERRY_TO_DEVICE | FERRY_TO_HOST);
}

static inline uint64_t count_of(const line *at)
{
    return at->sum.count / at->ranks;
}

static inline uint64_t bytes_of_each(const line *at)
{
    return at->sum.bytes / at->sum.count;
}

/** What to do about a line that repeats. In advice.c. */
const char *advice_for(const search *in, const line *at);

#endif
