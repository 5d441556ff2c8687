/* A budget: the transfers that a run may make. docs/reference/budget-format.md describes its file. */
#ifndef PROFILE_CHECK_BUDGET_H
#define PROFILE_CHECK_BUDGET_H

#include "base/text.h"
#include "profile/check/accepted.h"
#include "profile/check/call_path.h"
#include "profile/check/condition.h"
#include "profile/loops/loops.h"

#define NO_LIMIT UINT64_MAX

enum { BUDGET_VERSION = 3, MAX_POOLS = 32, MAX_ALLOWANCES = 1 << 18 };

/** The kinds that a budget can limit: the ledger's, allocations and polls. */
enum { LIMITED_KIND_COUNT = KIND_COUNT + 2, LIMITED_KINDS = (1 << LIMITED_KIND_COUNT) - 1 };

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
    bool blocks;            /* each copy counts as a wait too */
    bool count_varies, bytes_vary; /* the figure is a mean, and is written with "about" */
    size_t pool;
} allowance;

/** What one call path does in a section: a line with "from". A launch has no limit, and only explains. */
typedef struct {
    allowance limit;
    const call_path *path;
    uint64_t line;        /* in its file */
    bool is_edited;       /* its limit is not the one that was recorded */
    const call_place *at; /* if it describes the run that is being judged or recorded */
} path_line;

typedef LIST(path_line) path_lines;

/** How long a loop was. */
typedef struct {
    uint64_t steps; /* 0 if the budget does not say */
    uint64_t rarest, busiest;
    bool is_marked; /* a region or a function gave the steps */
} loop_size;

/** The lines of a section that cover the same transfers. Their limits add up. */
typedef struct {
    selector covers;
    traffic per_call;
    bool is_unlimited;
    bool spans_calls; /* a line is not PER_CALL, so only the end of the run can tell an excess */
} pool;

typedef enum {
    /* Transfers are charged to these by name, as they happen. */
    SECTION_REGION,
    SECTION_FUNCTION,
    SECTION_OUTSIDE,
    /* And to these at the end, by the loops that the run turns out to have. */
    SECTION_LOOP,
    SECTION_INNER_LOOP,
    SECTION_OUTSIDE_LOOPS,
} section_kind;

typedef struct budget_section {
    section_kind kind;
    size_t index;     /* in its budget */
    uint64_t line;    /* in its file */
    uint64_t warmup;  /* calls that are not checked */
    double tolerance; /* the share by which every limit may be passed */
    LIST(allowance) allowances;
    LIST(pool) pools;
    path_lines paths;
    loop_size size;
    const struct budget_section *outer; /* of an inner loop */
    char name[]; /* of a region or a function. A loop's is only a number, and other sections' are "" */
} budget_section;

/** A line of the file as it was written, which recording again keeps. */
typedef struct {
    char *text;
    const budget_section *section; /* that it is in, or starts; NULL before the first */
    enum { LINE_COMMENT, LINE_VERSION, LINE_SETTING, LINE_HEADING, LINE_PATH, LINE_LIMIT, LINE_OTHER } role;
} file_line;

/** All zero is empty. */
typedef struct {
    /* A transfer counts for every listed region that is open on its thread, or if there is none, on any
     * thread, and a warm-up counts the calls of the process. There are only regions. Otherwise only the
     * innermost listed region is charged. */
    bool is_inclusive;
    uint64_t conditions[CONDITION_COUNT];
    const char *step;      /* the region whose calls are the steps; interned, or NULL for DEFAULT_STEP */
    double tolerance;      /* of the sections that state none */
    uint64_t warmup_steps; /* for the finder of loops, or 0 */
    HASH_MAP(budget_section) sections;
    accepted_hazards accepted;
    const budget_section *main_loop;
    LIST(call_path *) paths; /* that it owns */
    LIST(file_line) lines;   /* of a file that can be recorded again */
} budget;

void budget_free(budget *limits);
budget_section *budget_find(const budget *limits, section_kind kind, const char *name);

/** Find a section, or add it with nothing allowed. */
ferry_status budget_add(budget_section **out, budget *limits, section_kind kind, const char *name);
/** Add a loop's section, inside `outer` unless that is NULL. */
ferry_status budget_add_loop(budget_section **out, budget *limits, const budget_section *outer);
/** Add a line. It joins the first pool from `line.pool` on that covers the same transfers, or starts one. */
ferry_status budget_allow(budget_section *section, allowance line);

static inline const char *budget_step(const budget *limits)
{
    return limits->step ? limits->step : DEFAULT_STEP;
}

static inline bool is_charged_by_name(const budget_section *section)
{
    return section->kind <= SECTION_OUTSIDE;
}

/** Whether it has a section that needs the run's history. */
bool budget_limits_loops(const budget *limits);

/** The settings' options for the finder, and where they are unset the budget's. */
loop_options budget_loop_options(const budget *limits);

static inline bool selector_covers(selector covers, const ledger_entry *entry)
{
    return (covers.kinds & entry->kind) && (covers.reasons & entry->reason) && entry->bytes <= covers.each;
}

/** A limit of the section, raised by its tolerance. */
traffic with_tolerance(const budget_section *section, traffic limit);

/* In budget_read.c and budget_print.c. */

/** This rank's budget file, as path_expand names it. For reading, an existing file named exactly `pattern` is
 * shared by all ranks. */
ferry_status budget_path(text *out, const char *pattern, bool is_read);

/** Read into an empty budget. */
ferry_status budget_read(budget *limits, const char *path);

/** Read the budget that recording into `path` will update. It stays empty if there is none, or an unedited
 * one of an earlier version. Any other file is refused, and so is a path that cannot be written. */
ferry_status budget_read_previous(budget *previous, const char *path);

/** Add a line of a section of that kind as a file would have it, without indent, path or newline. */
void allowance_print(text *out, const allowance *line, section_kind kind);

/** What tells a recorded limit from an edited one. */
uint32_t allowance_checksum(const allowance *line);

/** Add a region's name, quoted if it must be. */
void name_print(text *out, const char *name);

#endif
