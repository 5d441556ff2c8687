/* A budget: the transfers that a run may make. docs/reference/budget-format.md describes its file. */
#ifndef PROFILE_CHECK_BUDGET_H
#define PROFILE_CHECK_BUDGET_H

#include "base/text.h"
#include "profile/check/accepted.h"
#include "profile/check/condition.h"
#include "profile/ledger/entry.h"

#define NO_LIMIT UINT64_MAX
#define DEFAULT_STEP "step"

enum { BUDGET_VERSION = 2, MAX_POOLS = 32, MAX_ALLOWANCES = 1024 };

typedef struct {
    uint64_t count, bytes;
} traffic;

/** The larger count, and the larger bytes. */
traffic traffic_max(traffic a, traffic b);
traffic traffic_minus(traffic a, traffic b);
/** Sums and products that stop at NO_LIMIT. */
traffic traffic_plus(traffic a, traffic b);
traffic traffic_times(traffic a, uint64_t factor);

/** Which transfers a line covers. */
typedef struct {
    ferry_kinds kinds;
    ferry_reasons reasons;
    uint64_t each; /* only those of at most this many bytes */
} selector;

/** One "allow" line. */
typedef struct {
    selector covers;
    traffic limit;
    enum { PER_CALL, IN_TOTAL, EVERY_PERIOD } basis;
    uint64_t period, after; /* in steps: the limit is granted anew for each period begun after that many */
    size_t pool;
} allowance;

/** The lines of a section that cover the same transfers. Their limits add up. */
typedef struct {
    selector covers;
    traffic per_call;
    bool is_unlimited;
    bool spans_calls; /* a line is not PER_CALL, so only the end of the run can tell an excess */
} pool;

typedef enum { SECTION_REGION, SECTION_FUNCTION, SECTION_OUTSIDE } section_kind;

typedef struct {
    section_kind kind;
    size_t index;     /* in its budget */
    uint64_t line;    /* in its file */
    uint64_t warmup;  /* calls that are not checked */
    double tolerance; /* the share by which every limit may be passed */
    LIST(allowance) allowances;
    LIST(pool) pools;
    char name[]; /* "" for SECTION_OUTSIDE */
} budget_section;

/** All zero is empty. */
typedef struct {
    /* A transfer counts for every listed region that is open on its thread, or if there is none, on any
     * thread, and a warm-up counts the calls of the process. There are only regions. Otherwise only the
     * innermost listed region is charged. */
    bool is_inclusive;
    uint64_t conditions[CONDITION_COUNT];
    const char *step; /* the region whose calls are the steps; interned, or NULL for DEFAULT_STEP */
    double tolerance; /* of the sections that state none */
    HASH_MAP(budget_section) sections;
    accepted_hazards accepted;
} budget;

void budget_free(budget *limits);
budget_section *budget_find(const budget *limits, section_kind kind, const char *name);

/** Find a section, or add it with nothing allowed. */
ferry_status budget_add(budget_section **out, budget *limits, section_kind kind, const char *name);
/** Add a line. It joins the first pool from `line.pool` on that covers the same transfers, or starts one. */
ferry_status budget_allow(budget_section *section, allowance line);

static inline const char *budget_step(const budget *limits)
{
    return limits->step ? limits->step : DEFAULT_STEP;
}

static inline bool selector_covers(selector covers, const ledger_entry *entry)
{
    return (covers.kinds & entry->kind) && (covers.reasons & entry->reason) && entry->bytes <= covers.each;
}

/** A limit of the section, raised by its tolerance. */
traffic with_tolerance(const budget_section *section, traffic limit);

/* In budget_read.c and budget_write.c. */

/** This rank's budget file, as path_expand names it. For reading, an existing file named exactly `pattern` is
 * shared by all ranks. */
ferry_status budget_path(text *out, const char *pattern, bool is_read);

/** Read into an empty budget. */
ferry_status budget_read(budget *limits, const char *path);
ferry_status budget_write(const budget *limits, const char *path);

/** Refuse a path that budget_write would refuse: one that cannot be written, or that holds anything but a
 * recorded budget which nobody has edited. */
ferry_status budget_check_output(const char *path);

/** Add the line as a file would have it, without indent or newline. */
void allowance_print(text *out, const allowance *line);

#endif
