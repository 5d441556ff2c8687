/* Ledger entries, their totals by row, and the words for them. */
#ifndef PROFILE_LEDGER_ENTRY_H
#define PROFILE_LEDGER_ENTRY_H

#include "base/call_stack.h"
#include "base/hash_map.h"
#include "base/site.h"
#include "profile/region/path.h"

#include <ferry/ledger.h>

enum {
    KIND_COUNT = 5,
    ALL_KINDS = (1 << KIND_COUNT) - 1,
    REASON_COUNT = 7,
    ALL_REASONS = (1 << REASON_COUNT) - 1,
    /** A guard learns of these when it is too late to stop them. */
    UNSTOPPABLE_REASONS = FERRY_REASON_FOREIGN | FERRY_REASON_MANAGED,
    /** The profiler's own waits and copies, which are never guarded or counted. */
    REASON_PROFILER = 1 << 30,
};

/** The calls that the finder of loops follows beside the ledger's kinds. No counter or guard sees them. */
enum {
    KIND_ALLOCATION = 1 << KIND_COUNT, /* of device, managed or pinned memory, other than from a pool */
    KIND_POLL = KIND_ALLOCATION << 1,  /* a query of a stream or an event */
    KIND_LAUNCH = KIND_POLL << 1,      /* of a kernel or a graph */
    KIND_STEP = KIND_LAUNCH << 1,      /* the start of the region that marks the step */
};

/** What is found out about a row after its transfers have run. Each figure adds up over rows and ranks. */
typedef struct {
    uint64_t lost_ns; /* measured: what the run would save without them */
    /* On one row for each line and kind: the steps of the time loop around it, and in how many of them it
     * ran. Both are 0 for a line that is in no time loop, or only in its first steps. In a run without any,
     * `steps` is the count. */
    uint64_t loop_steps, steps;
    uint64_t iterations; /* on that row: those of the inner loop around it, if convergence ends that loop */
    uint64_t for_copies; /* waits that belong to a copy, whose row has their lost time */
    uint64_t frees;      /* waits inside a free, whose lost time is that of the allocation */
    uint64_t unfreed;    /* allocations that had not been freed */
    uint64_t untimed;    /* calls of a line that began too late for its cost to be measured */
    uint64_t repeated,
        returned; /* by --find-waste: uploads of the same bytes again, and of downloaded ones */
} transfer_facts;

/** The members of transfer_facts, each of which is a key of a saved profile. */
#define TRANSFER_FACTS(X) \
    X(lost_ns)            \
    X(loop_steps) X(steps) X(iterations) X(for_copies) X(frees) X(unfreed) X(untimed) X(repeated) X(returned)

/** The number of a row of the process's ledger, from 1. 0 stands for none. */
typedef uint32_t row_number;

/** One transfer, or the sum of those that differ only in their figures. */
typedef struct {
    const ferry_site *site;    /* interned */
    const call_stack *callers; /* or NULL. `site` is one of its frames: the first, until a report chooses */
    const region_path *path;
    ferry_kinds kind;
    ferry_reasons reason;
    bool may_block;
    bool blocks;       /* a copy to or from the host, by a call that is not asynchronous */
    row_number number; /* of a tally's row */
    uint64_t count, bytes;
    /* The host's time inside the calls: ticks while the process records, and nanoseconds in a snapshot's
     * rows. */
    union {
        uint64_t waited_ticks, waited_ns;
    };
    bool pageable;  /* of a foreign copy: the host's side was not pinned */
    uint32_t ranks; /* in a merged profile, the number of ranks that have this row; else 0 */
    transfer_facts facts;
} ledger_entry;

/** Whether two entries differ only in their figures, and a hash that is then the same. */
bool entries_share_row(const ledger_entry *a, const ledger_entry *b);
uint64_t entry_hash(const ledger_entry *entry);

/** Totals by row, in order of first appearance. All zero is empty. */
typedef struct {
    HASH_MAP(ledger_entry) rows;
    ledger_entry *latest; /* a loop's next entry often belongs to the same row */
} tally;

/** False when out of memory. */
bool tally_add(tally *totals, const ledger_entry *entry);
void tally_free(tally *totals);

/** A copy of a tally's rows, largest first. The caller frees the items. */
typedef LIST(ledger_entry) transfer_rows;
ferry_status tally_sorted(transfer_rows *out, const tally *totals, double tick_ns);

/** The rows' indices, with those of one site and kind side by side. The caller frees them. NULL without
 * memory. */
size_t *transfer_rows_by_line(const transfer_rows *rows);
static inline bool is_same_line(const ledger_entry *a, const ledger_entry *b)
{
    return a->site == b->site && a->kind == b->kind && a->reason == b->reason;
}

/** Add an entry's figures to a row's. */
void entry_add(ledger_entry *sum, const ledger_entry *added);

/** What the finder took for a step of the run's main time loop. */
typedef struct {
    uint64_t steps;         /* 0 if it found no loop */
    const char *name;       /* interned: the region or function that marks a step, or NULL */
    const ferry_site *site; /* the line that runs once in each step, in the function that has the loop */
} step_summary;

/** A counter's rows at one moment. */
typedef struct {
    step_summary step;
    transfer_rows rows;        /* without callers */
    transfer_rows stacks;      /* the transfers whose callers are known, a row for each stack */
    transfer_rows allocations; /* without callers; only the process has them */
    uint64_t unlisted;         /* entries for whose row there was no memory */
    bool has_lost_times;       /* a GPU's work was timed, so each row's lost_ns is known */
    bool has_steps;            /* the order of events was kept, so each line's steps are known */
    bool host_only; /* the work ran on the host backend, which has no transfers to or from a device */
} ledger_snapshot;

void ledger_snapshot_free(ledger_snapshot *snapshot) PRIVATE_EXPORT(ledger_snapshot_free);

/** The names of single bits, as reports and budgets spell them, and the bit of a name, or 0. */
const char *kind_name(ferry_kinds kind);
const char *reason_name(ferry_reasons reason);
ferry_kinds kind_named(const char *name);
ferry_reasons reason_named(const char *name);
#define KIND_WORDS "to_device, to_host, device_copy, host_copy, wait"
#define REASON_WORDS "user, solver_check, fallback, foreign, mpi, managed, pinned"

ferry_status exemption_check(const ferry_exemption *exempt);

static inline bool is_exempt(const ledger_entry *entry, const ferry_exemption *exempt)
{
    return (entry->reason & exempt->reasons) ||
           (entry->kind != FERRY_WAIT && entry->bytes <= exempt->up_to_bytes);
}

#endif
