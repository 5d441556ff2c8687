/* Charging transfers to the open calls of budgeted regions, and judging or recording each call when it
 * ends. */
#include "ledger/budget_check.h"

#include "base/clock.h"
#include "ledger/print.h"
#include "ledger/state.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct {
    uint64_t count, bytes;
} amount;

typedef amount usage[KIND_COUNT][REASON_COUNT];

/** What is known of a region's calls so far. */
typedef struct {
    uint64_t begun, judged, exceeded;
    usage max[2];       /* recording: the maximum over the warm-up calls, and over the later calls */
    uint64_t first_bad; /* checking: the first call over the budget, its kinds that were over, and its rows */
    ferry_kinds bad_kinds;
    tally bad_rows;
} history;

/** An open call of a budgeted region. A recursive call counts as part of the outermost one. */
typedef struct call {
    struct call *older;
    uint64_t thread;
    const budget_region *region;
    uint64_t number;
    int depth;
    amount spent[MAX_ALLOWANCES];
    ferry_kinds over;
    tally rows; /* the call's transfers, except those that an allowance without limits covers */
} call;

static enum { IDLE, CHECKING, RECORDING } mode;
static uint64_t recording_warmup;
static budget limits;
static LIST(history) histories; /* by the regions' index */
static bool incomplete;         /* memory ran out */
static call *newest;            /* the head of the list of all threads' open calls */
static void (*note_excess)(void);
static bool forked;
static mpi_kind mpi_in_use;

void budget_note_mpi(mpi_kind kind)
{
    __atomic_store_n(&mpi_in_use, kind, __ATOMIC_RELAXED);
}

ferry_status budget_start_checking(const char *path, void (*on_excess)(void))
{
    note_excess = on_excess;
    TRY(budget_read(&limits, path));
    mode = CHECKING;
    return FERRY_OK;
}

void budget_start_recording(uint64_t warmup_calls)
{
    mode = RECORDING;
    recording_warmup = warmup_calls;
}

const budget *budget_in_force(void)
{
    return &limits;
}

bool budget_wants(const char *region_name)
{
    return mode == RECORDING || (mode == CHECKING && budget_find(&limits, region_name));
}

static call **link_to_call(const budget_region *region)
{
    call **link = &newest;
    while (*link && ((*link)->region != region || (*link)->thread != ledger_thread()))
        link = &(*link)->older;
    return link;
}

void budget_enter(const region_info *entered)
{
    if (!budget_wants(entered->name))
        return;
    LOCKED(&ledger_lock);
    budget_region *region;
    if (budget_add(&region, &limits, entered->name) != FERRY_OK ||
        !LIST_RESERVE(&histories, region->index + 1)) {
        incomplete = true;
        return;
    }
    call *open = *link_to_call(region);
    if (!open && (open = malloc(sizeof *open))) {
        *open = (call){.older = newest,
                       .thread = ledger_thread(),
                       .region = region,
                       .number = ++histories.items[region->index].begun};
        newest = open;
    }
    if (open)
        open->depth++;
    else
        incomplete = true;
}

static bool covers(const allowance *line, const ledger_entry *entry)
{
    return (line->kinds & entry->kind) && (line->reasons & entry->reason) && entry->bytes <= line->each;
}

static bool has_no_limits(const allowance *line)
{
    return line->count == NO_LIMIT && line->bytes == NO_LIMIT;
}

/* Take the entry out of one allowance, if any has room. The caller tries the allowances that name a reason
 * first, so that the entry does not use up a general one. */
static bool spend(call *open, const ledger_entry *entry, bool by_reason)
{
    for (size_t i = 0; i < open->region->allowances.count; i++) {
        const allowance *line = &open->region->allowances.items[i];
        amount *spent = &open->spent[i];
        if ((line->reasons != ALL_REASONS) == by_reason && covers(line, entry) &&
            spent->count < line->count && entry->bytes <= line->bytes - spent->bytes) {
            *spent = (amount){.count = spent->count + 1, .bytes = spent->bytes + entry->bytes};
            return true;
        }
    }
    return false;
}

/* Report an excess at once, since the call may never end: a forked worker usually leaves by _exit. */
static void report_excess(const call *open, const ledger_entry *entry)
{
    static pid_t told;
    note_excess();
    if (!forked || told == getpid())
        return;
    told = getpid();
    print_message("a forked process went over the budget of \"%s\", by a %s of %s at %s", open->region->name,
                  kind_name(entry->kind), label_bytes(entry->bytes).string, label_site(entry->site).string);
}

static void charge(call *open, const ledger_entry *entry)
{
    const allowance *lines = open->region->allowances.items;
    size_t count = open->region->allowances.count;
    for (size_t i = 0; i < count; i++)
        if (covers(&lines[i], entry) && has_no_limits(&lines[i]))
            return;
    incomplete |= !tally_add(&open->rows, entry);
    if (spend(open, entry, true) || spend(open, entry, false))
        return;
    if (mode == CHECKING && !open->over && open->number > open->region->warmup)
        report_excess(open, entry);
    open->over |= entry->kind;
}

void budget_charge(const ledger_entry *entry)
{
    bool has_open_call = false;
    for (const call *open = newest; open; open = open->older)
        has_open_call |= open->thread == ledger_thread();
    for (call *open = newest; open; open = open->older)
        if (!has_open_call || open->thread == ledger_thread())
            charge(open, entry);
}

static void record_call(history *past, const call *ended)
{
    usage used = {{{0}}};
    for (size_t i = 0; i < ended->rows.rows.count; i++) {
        const ledger_entry *row = ended->rows.rows.items[i];
        amount *sum = &used[__builtin_ctz(row->kind)][__builtin_ctz(row->reason)];
        *sum = (amount){.count = sum->count + row->count, .bytes = sum->bytes + row->bytes};
    }
    for (int kind = 0; kind < KIND_COUNT; kind++)
        for (int reason = 0; reason < REASON_COUNT; reason++) {
            amount *max = &past->max[ended->number > recording_warmup][kind][reason],
                   now = used[kind][reason];
            max->count = now.count > max->count ? now.count : max->count;
            max->bytes = now.bytes > max->bytes ? now.bytes : max->bytes;
        }
    past->judged++;
}

static void judge_call(history *past, call *ended)
{
    if (ended->number <= ended->region->warmup)
        return;
    past->judged++;
    if (!ended->over || past->exceeded++ > 0)
        return;
    past->first_bad = ended->number;
    past->bad_kinds = ended->over;
    past->bad_rows = ended->rows;
    ended->rows = (tally){0};
}

static void end_call(call **link)
{
    call *ended = *link;
    *link = ended->older;
    history *past = &histories.items[ended->region->index];
    if (mode == RECORDING)
        record_call(past, ended);
    else
        judge_call(past, ended);
    tally_free(&ended->rows);
    free(ended);
}

void budget_leave(const region_info *left)
{
    if (mode == IDLE)
        return;
    LOCKED(&ledger_lock);
    call **link = link_to_call(budget_find(&limits, left->name));
    if (*link && --(*link)->depth == 0)
        end_call(link);
}

/* Turn a region's recorded maxima into allowances. The number of a solver's convergence checks depends on the
 * data, so those are allowed by reason, without a limit. */
static ferry_status allow_recorded(budget_region *region, const history *past)
{
    bool has_steady_calls = past->begun > recording_warmup;
    for (int kind = 0; kind < KIND_COUNT; kind++)
        for (int reason = 0; reason < REASON_COUNT; reason++) {
            amount early = past->max[0][kind][reason], steady = past->max[has_steady_calls][kind][reason];
            allowance line = {.kinds = 1U << kind,
                              .reasons = 1U << reason,
                              .each = NO_LIMIT,
                              .count = NO_LIMIT,
                              .bytes = NO_LIMIT};
            if (line.reasons != FERRY_REASON_SOLVER_CHECK) {
                if (early.count > steady.count || early.bytes > steady.bytes)
                    region->warmup = recording_warmup;
                line.reasons = line.reasons == FERRY_REASON_USER ? ALL_REASONS : line.reasons;
                line.count = steady.count;
                line.bytes = steady.bytes ? steady.bytes : NO_LIMIT;
            }
            if (line.count > 0 && early.count + steady.count > 0)
                TRY(budget_widen(region, line));
        }
    return FERRY_OK;
}

static void describe_difference(text *out, const budget_region *region, const transfer_rows *rows,
                                ferry_kinds kind)
{
    amount found = {0};
    for (size_t i = 0; i < rows->count; i++)
        if (rows->items[i].kind == kind)
            found = (amount){.count = found.count + rows->items[i].count,
                             .bytes = found.bytes + rows->items[i].bytes};
    text_add(out, "  found:  %s count %" PRIu64, kind_name(kind), found.count);
    if (kind != FERRY_WAIT)
        text_add(out, " bytes %" PRIu64, found.bytes);
    int lines = 0;
    for (size_t i = 0; i < region->allowances.count; i++)
        if (region->allowances.items[i].kinds & kind) {
            text_add(out, lines++ ? "\n          " : "\n  budget: ");
            allowance_print(out, &region->allowances.items[i]);
        }
    text_add(out, lines ? "\n" : "\n  budget: none\n");
}

static void describe_excess(text *out, const budget_region *region, const history *past)
{
    text_add(out, "ferry: \"");
    text_add_terminal(out, region->name);
    text_add(out,
             "\" went over its budget in %" PRIu64 " of %" PRIu64 " checked call%s, first in call %" PRIu64
             ":\n",
             past->exceeded, past->judged, plural(past->judged), past->first_bad);
    transfer_rows rows = {0};
    out->failed |= tally_sorted(&rows, &past->bad_rows, clock_tick_ns()) != FERRY_OK;
    transfer_rows_keep(&rows, past->bad_kinds);
    for (ferry_kinds kind = 1; kind <= past->bad_kinds; kind <<= 1)
        if (past->bad_kinds & kind)
            describe_difference(out, region, &rows, kind);
    transfer_rows_print(out, &rows, SIZE_MAX);
    free(rows.items);
}

ferry_status budget_finish(budget *seen, text *report)
{
    LOCKED(&ledger_lock);
    while (newest)
        end_call(&newest);
    REQUIRE_MEMORY(!incomplete);
    seen->mpi = __atomic_load_n(&mpi_in_use, __ATOMIC_RELAXED);
    for (size_t i = 0; i < limits.regions.count && i < histories.capacity; i++) {
        const history *past = &histories.items[i];
        if (past->judged == 0)
            continue;
        budget_region *region;
        TRY(budget_add(&region, seen, limits.regions.items[i]->name));
        if (mode == RECORDING)
            TRY(allow_recorded(region, past));
        if (past->exceeded)
            describe_excess(report, limits.regions.items[i], past);
    }
    REQUIRE_MEMORY(!report->failed);
    return FERRY_OK;
}

void budget_after_fork(void)
{
    for (size_t i = 0; i < histories.capacity; i++) {
        tally_free(&histories.items[i].bad_rows);
        histories.items[i] = (history){0};
    }
    forked = true;
    for (call *open = newest; open; open = open->older) {
        tally_free(&open->rows);
        open->over = 0;
    }
}
