/* Keeping the beginning of a run's timeline, with each copy on the device matched to its call. */
#include "profile/analysis/timeline.h"

#include "base/clock.h"
#include "base/number.h"
#include "profile/ledger/state.h"

enum {
    /* Work that is issued after so many spans is not kept. */
    MAX_SPANS = 1 << 20,
    /* Slots for the calls whose copies the device has not reported yet. One that is overwritten loses its
       copy. */
    RECENT_COPIES = 1 << 18,
    /* A timer adds some microseconds to a call, so with fewer calls it adds less than a millisecond. */
    CALLS_WORTH_CALIBRATING = 100,
};

static bool is_on;
static _Thread_local uint64_t present_work;
/* Under ledger_lock. */
static bool has_times;
static LIST(timeline_span) spans;
static int64_t latest_issue, full_since = INT64_MAX;
static uint64_t call_count;
static timing_overheads overheads;
static struct {
    uint32_t check;
    row_number row;
} recent[RECENT_COPIES]; /* by the hash of a copy_id */

void timeline_start(void)
{
    __atomic_store_n(&is_on, true, __ATOMIC_RELAXED);
}

bool timeline_is_on(void)
{
    return __atomic_load_n(&is_on, __ATOMIC_RELAXED);
}

bool timeline_has_times(void)
{
    return __atomic_load_n(&has_times, __ATOMIC_RELAXED);
}

static void add_span(timeline_span span)
{
    if (span.issued > full_since)
        return;
    if (span.issued > latest_issue)
        latest_issue = span.issued;
    bool is_kept = LIST_ADD(&spans, span);
    if ((!is_kept || spans.count == MAX_SPANS) && full_since == INT64_MAX)
        full_since = latest_issue;
}

static void add_work(span_kind kind, device_span work, row_number row)
{
    __atomic_store_n(&has_times, true, __ATOMIC_RELAXED);
    if (work.end >= work.start)
        add_span((timeline_span){.issued = (int64_t)(work.launched ? work.launched : work.start),
                                 .start = (int64_t)work.start,
                                 .end = (int64_t)work.end,
                                 .own_before = work.own_before,
                                 .row = row,
                                 .kind = kind});
}

void timeline_add_kernel(device_span kernel)
{
    LOCKED(&ledger_lock);
    add_work(SPAN_KERNEL, kernel, 0);
}

void timeline_note_work(uint64_t work)
{
    present_work = work;
}

static uint64_t hash_of(copy_id copy)
{
    return hash_mix(hash_mix(0, copy.work), copy.bytes);
}

void timeline_add_call(timeline_span call, uint64_t copied_bytes)
{
    uint64_t hash = hash_of((copy_id){.work = present_work, .bytes = copied_bytes});
    call.issued = call.start;
    call.copies = copied_bytes > 0;
    LOCKED(&ledger_lock);
    if (call.copies) {
        recent[hash % RECENT_COPIES].check = (uint32_t)(hash >> 32);
        recent[hash % RECENT_COPIES].row = call.row;
    }
    if (call.row) {
        call_count++;
        add_span(call);
    }
}

void timeline_add_copy(copy_id id, device_span copy)
{
    uint64_t hash = hash_of(id);
    LOCKED(&ledger_lock);
    bool is_known = recent[hash % RECENT_COPIES].check == (uint32_t)(hash >> 32);
    add_work(SPAN_COPY, copy, is_known ? recent[hash % RECENT_COPIES].row : 0);
}

bool timeline_wants_overheads(void)
{
    LOCKED(&ledger_lock);
    return call_count >= CALLS_WORTH_CALIBRATING;
}

void timeline_add_overheads(const timing_overheads *measured)
{
    LOCKED(&ledger_lock);
    overheads.launch += measured->launch;
    overheads.copy_call += measured->copy_call;
    overheads.graph += measured->graph;
    overheads.graph_kernel += measured->graph_kernel;
    overheads.kernel += measured->kernel;
    overheads.copy += measured->copy;
    overheads.staging += measured->staging;
    overheads.wait += measured->wait;
    overheads.copy_wait += measured->copy_wait;
    if (measured->kernel_gap > 0)
        overheads.kernel_gap = measured->kernel_gap;
    if (overheads.round_trip == 0 || measured->round_trip < overheads.round_trip) {
        overheads.round_trip = measured->round_trip;
        overheads.copy_round_trip = measured->copy_round_trip;
    }
}

static int by_issue(const void *left, const void *right)
{
    const timeline_span *a = left, *b = right;
    ORDER_BY(a->issued, b->issued);
    ORDER_BY(a->kind >= SPAN_KERNEL, b->kind >= SPAN_KERNEL);
    ORDER_BY(a->start, b->start);
    return 0;
}

ferry_status timeline_add_savings(line_groups *lines)
{
    if (!has_times)
        return FERRY_OK;
    LIST_SORT(&spans, by_issue);
    for (const timeline_span *span = spans.items; span < LIST_END(&spans); span++) {
        line_group *line = group_of_row(lines, span->row);
        bool is_free = line && line->first->kind == KIND_ALLOCATION && span->kind == SPAN_BLOCKING_CALL;
        if (line && span->kind < SPAN_KERNEL && !is_free)
            line->timed_count++;
    }
    return savings_add(lines, spans.items, spans.count, &overheads, clock_tick_ns());
}

void timeline_reset(void)
{
    list_free(&spans);
    full_since = INT64_MAX;
    latest_issue = 0;
    call_count = 0;
}
