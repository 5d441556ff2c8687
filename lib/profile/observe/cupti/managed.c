/* Managed memory's migrations, from the driver's own records. Those come late, a few pages at a time, and
 * with no caller. So they are collected, matched to the page faults and prefetches that caused them, and
 * joined into one entry for each burst. */
#include "profile/observe/cupti/library.h"

#include "base/clock.h"
#include "profile/callsite/unwind.h"
#include "profile/ledger/blind_spot.h"
#include "profile/ledger/check_journals.h"
#include "profile/transfer/counters.h"

#include <stdlib.h>

enum { MAX_WAITING = 1 << 18, MAX_PREFETCHES = 1 << 16, BURST_NS = 2000000 };

/** A migration, a fault of the host's that may lead to one, or a call that asks for one. */
typedef struct {
    uint64_t ns, address, bytes; /* a fault has no bytes */
    ferry_kinds direction;
    bool was_asked_for;        /* of a migration: by a prefetch */
    const void *instruction;   /* of a fault */
    const call_stack *callers; /* of a call */
} managed_event;

static enum { UNTRIED, WATCHED, REFUSED } state;

/* Guards the events and the calls. */
static mutex managed_lock = MUTEX_INITIALIZER;
static LIST(managed_event) waiting;
static managed_event prefetches[MAX_PREFETCHES];
static uint64_t prefetch_count;

bool managed_is_watched(void)
{
    return __atomic_load_n(&state, __ATOMIC_ACQUIRE) == WATCHED;
}

void managed_enable(void)
{
    static const CUpti_ActivityUnifiedMemoryCounterKind kinds[] = {
        CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD,
        CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH,
        CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_CPU_PAGE_FAULT_COUNT};
    __typeof__(state) untried = UNTRIED;
    if (!__atomic_compare_exchange_n(&state, &untried, REFUSED, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
        return;
    CUpti_ActivityUnifiedMemoryCounterConfig wanted[COUNT_OF(kinds)];
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        wanted[i] = (CUpti_ActivityUnifiedMemoryCounterConfig){
            .scope = CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_ALL_DEVICES,
            .kind = kinds[i],
            .enable = 1};
    if (cupti.ActivityConfigureUnifiedMemoryCounter(wanted, COUNT_OF(wanted)) == CUPTI_SUCCESS &&
        cupti.ActivityEnable(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER) == CUPTI_SUCCESS)
        __atomic_store_n(&state, WATCHED, __ATOMIC_RELEASE);
}

void managed_note_use(void)
{
    if (!managed_is_watched())
        blind_spot_add(
            "The program uses managed memory, whose migrations CUPTI does not report on this machine.");
    else if (check_journal(CHECK_GUARDS))
        blind_spot_add(
            "The program uses managed memory, whose migrations are reported too late for a guard.");
}

void managed_note_prefetch(uint64_t address, uint64_t bytes, bool to_device)
{
    ferry_kinds direction = to_device ? FERRY_TO_DEVICE : FERRY_TO_HOST;
    managed_event call = {.ns = clock_ns(), .address = address, .bytes = bytes, .direction = direction};
    call.callers = interned_foreign_callers(NULL);
    LOCKED(&managed_lock);
    prefetches[prefetch_count++ % MAX_PREFETCHES] = call;
}

/* The latest call before the migration that asked for those bytes. */
static const call_stack *prefetch_behind(const managed_event *moved)
{
    enum { MAX_LOOKED_AT = 4096 };
    uint64_t oldest = prefetch_count > MAX_PREFETCHES ? prefetch_count - MAX_PREFETCHES : 0;
    uint64_t later =
        PARTITION_POINT(i, oldest, prefetch_count, prefetches[i % MAX_PREFETCHES].ns <= moved->ns);
    for (uint64_t i = later; i-- > oldest && later - i < MAX_LOOKED_AT;) {
        const managed_event *call = &prefetches[i % MAX_PREFETCHES];
        if (call->direction == moved->direction && moved->address < call->address + call->bytes &&
            call->address < moved->address + moved->bytes)
            return call->callers;
    }
    return NULL;
}

/* `fault` is the instruction of the host's latest one, or NULL. */
static const call_stack *cause_of(const managed_event *moved, const void *fault)
{
    const char *unknown = "(a kernel's page faults)";
    if (moved->was_asked_for) {
        const call_stack *asked = prefetch_behind(moved);
        if (asked)
            return asked;
        unknown = "(a prefetch)";
    } else if (moved->direction == FERRY_TO_HOST) {
        if (fault)
            return callers_at(fault);
        unknown = "(the driver)";
    }
    return call_stack_of_site(site_intern((ferry_site){.file = unknown}));
}

/** The migrations of one direction that follow each other closely, by their cause. */
typedef struct {
    ledger_entry entries[32];
    size_t count;
    uint64_t latest_ns;
} burst;

static void end_burst(burst *open)
{
    for (size_t i = 0; i < open->count; i++)
        ledger_record_late(&open->entries[i]);
    open->count = 0;
}

static void add_to_burst(burst *open, const managed_event *moved, const call_stack *callers)
{
    size_t same = 0;
    if (open->count > 0 && (open->entries[0].kind != moved->direction ||
                            moved->ns - open->latest_ns > BURST_NS || open->count == COUNT_OF(open->entries)))
        end_burst(open);
    while (same < open->count && open->entries[same].callers != callers)
        same++;
    if (same == open->count)
        open->entries[open->count++] = (ledger_entry){.site = callers->frames[0],
                                                      .callers = callers,
                                                      .kind = moved->direction,
                                                      .reason = FERRY_REASON_MANAGED,
                                                      .count = 1};
    open->entries[same].bytes += moved->bytes;
    open->latest_ns = moved->ns;
}

static int earliest_first(const void *left, const void *right)
{
    const managed_event *a = left, *b = right;
    return (a->ns > b->ns) - (a->ns < b->ns);
}

/* Sort the waiting events by time, and sweep them once. A migration to the host belongs to the latest page
 * fault before it, and one that was asked for to the latest prefetch of its bytes. A burst ends when the
 * direction changes, or after a gap of BURST_NS. */
static void record_waiting(void)
{
    burst open = {.count = 0};
    const void *fault = NULL;
    if (waiting.count == 0)
        return;
    managed_note_use(); /* a __managed__ variable has no allocation */
    qsort(waiting.items, waiting.count, sizeof *waiting.items, earliest_first);
    for (const managed_event *each = waiting.items; each < LIST_END(&waiting); each++) {
        const call_stack *callers = each->bytes ? cause_of(each, fault) : NULL;
        if (callers)
            add_to_burst(&open, each, callers);
        if (each->instruction)
            fault = each->instruction;
    }
    end_burst(&open);
    waiting.count = 0;
}

void managed_flush(void)
{
    LOCKED(&managed_lock);
    record_waiting();
}

void managed_take_record(const CUpti_Activity *record, uint64_t clock_offset_ns)
{
    const CUpti_ActivityUnifiedMemoryCounter2 *counter = (const CUpti_ActivityUnifiedMemoryCounter2 *)record;
    managed_event added = {.ns = counter->start + clock_offset_ns, .address = counter->address};
    if (counter->counterKind == CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_CPU_PAGE_FAULT_COUNT) {
        added.instruction =
            (const void *)counter->value; // NOLINT(performance-no-int-to-ptr): that is what it holds
    } else {
        added.bytes = counter->value;
        bool to_device =
            counter->counterKind == CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD;
        added.direction = to_device ? FERRY_TO_DEVICE : FERRY_TO_HOST;
        added.was_asked_for = counter->flags == CUPTI_ACTIVITY_UNIFIED_MEMORY_MIGRATION_CAUSE_USER;
    }
    if (!observer_was_recording(added.ns))
        return;
    LOCKED(&managed_lock);
    if (!LIST_ADD(&waiting, added))
        blind_spot_add("Memory ran out, so some migrations of managed memory are not in the ledger.");
    if (waiting.count >= MAX_WAITING)
        record_waiting();
}
