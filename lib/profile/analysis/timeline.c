/* Sharing out the gaps between kernels. A transfer has a part in a gap if the next kernel waited for it: a
 * call that had to return before that kernel was launched, or a copy that the kernel was queued behind. It
 * owns the gap from its start until the next such transfer. */
#include "profile/analysis/timeline.h"

#include "base/clock.h"
#include "profile/ledger/state.h"

#include <stdlib.h>

enum {
    MAX_WAITING = 1 << 19, /* spans; then the older half, for which no more will come, is shared out */
    RECENT_COPIES = 1 << 18,
    CLOCK_ERROR_NS = 20000, /* between the device's times and the host's */
    BACK_TO_BACK_NS = 1000, /* what stays between two kernels in any case */
    TRACING_NS = 2500, /* what CUPTI adds to a launch on an idle GPU, and to a copy; measured on an H100 */
    TIMESTAMPS_NS =
        10000, /* what the two kernels that time one of Ferry's copies add; on an H100 and an H200 */
};

typedef struct {
    uint64_t idle, copying;
} row_times;

static unsigned timers_in_use;
static _Thread_local uint64_t present_work;
/* Under ledger_lock. */
static bool has_times;
static LIST(kernel_span) kernels;
static LIST(transfer_span) transfers;
static LIST(row_times) rows; /* by row_number */
static struct {
    uint32_t check;
    row_number row;
} recent[RECENT_COPIES];    /* by the hash of a copy_id */
static uint64_t busy_until; /* the end of the kernels that have been shared out */

void timeline_start(timeline_timer by)
{
    __atomic_or_fetch(&timers_in_use, by, __ATOMIC_RELAXED);
}

bool timeline_is_on(void)
{
    return __atomic_load_n(&timers_in_use, __ATOMIC_RELAXED);
}

bool timeline_has_times(void)
{
    return __atomic_load_n(&has_times, __ATOMIC_RELAXED);
}

static int by_start(const void *left, const void *right)
{
    const kernel_span *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

static int by_end(const void *left, const void *right)
{
    const transfer_span *a = left, *b = right;
    return (a->end > b->end) - (a->end < b->end);
}

static void charge(const transfer_span *owner, uint64_t from, uint64_t until, uint64_t less)
{
    if (owner && until > from + less + owner->own_after)
        rows.items[owner->row].idle += until - from - less - owner->own_after;
}

/* What timing adds to a gap in which the host waited. */
static uint64_t timers_ns(bool has_copy)
{
    unsigned timers = __atomic_load_n(&timers_in_use, __ATOMIC_RELAXED);
    return (timers & TIMED_BY_CUPTI ? TRACING_NS * (1 + has_copy) : 0) +
           ((timers & TIMED_BY_FERRY) && has_copy ? TIMESTAMPS_NS : 0);
}

/* Share out the gap before `next` among the transfers from `first` on. Returns the first that ends after the
 * gap. */
static size_t share_gap(size_t first, const kernel_span *next, double tick_ns)
{
    uint64_t error = (uint64_t)(CLOCK_ERROR_NS / tick_ns), at = busy_until;
    const transfer_span *owner = NULL;
    bool has_copy = false;
    for (; first < transfers.count && transfers.items[first].end <= next->start; first++) {
        const transfer_span *each = &transfers.items[first];
        bool was_waited_for = each->is_on_device
                                  ? next->launched < each->end && each->end > busy_until
                                  : each->end <= next->launched && each->end + error >= busy_until;
        has_copy |= each->is_on_device;
        if (!was_waited_for)
            continue;
        uint64_t start = each->start > at ? each->start : at;
        charge(owner, at, start, each->own_before);
        owner = each;
        at = start;
    }
    uint64_t timers = owner && !owner->is_on_device ? timers_ns(has_copy) : 0;
    charge(owner, at, next->start, (uint64_t)((double)(BACK_TO_BACK_NS + timers) / tick_ns));
    return first;
}

/* Past the last kernel, the run waits only for the calls themselves. */
static size_t share_rest(size_t first, uint64_t until)
{
    for (; first < transfers.count && transfers.items[first].end <= until; first++) {
        const transfer_span *each = &transfers.items[first];
        if (!each->is_on_device && each->end > busy_until)
            rows.items[each->row].idle += each->end - (each->start > busy_until ? each->start : busy_until);
    }
    return first;
}

static void share_out(bool all)
{
    if (kernels.count > 0)
        qsort(kernels.items, kernels.count, sizeof *kernels.items, by_start);
    if (transfers.count > 0)
        qsort(transfers.items, transfers.count, sizeof *transfers.items, by_end);
    uint64_t until = all                                ? UINT64_MAX
                     : kernels.count >= transfers.count ? kernels.items[kernels.count / 2].start
                                                        : transfers.items[transfers.count / 2].end;
    double tick_ns = clock_tick_ns();
    size_t kernel = 0, transfer = 0;
    for (; kernel < kernels.count && kernels.items[kernel].start <= until; kernel++) {
        const kernel_span *next = &kernels.items[kernel];
        transfer = share_gap(transfer, next, tick_ns);
        busy_until = next->end > busy_until ? next->end : busy_until;
    }
    transfer = share_rest(transfer, until);
    if (kernel > 0)
        memmove(kernels.items, kernels.items + kernel, (kernels.count -= kernel) * sizeof *kernels.items);
    if (transfer > 0)
        memmove(transfers.items, transfers.items + transfer,
                (transfers.count -= transfer) * sizeof *transfers.items);
}

void timeline_add_kernel(kernel_span kernel)
{
    LOCKED(&ledger_lock);
    __atomic_store_n(&has_times, true, __ATOMIC_RELAXED);
    if (LIST_ADD(&kernels, kernel) && kernels.count >= MAX_WAITING)
        share_out(false);
}

static void add_transfer(transfer_span transfer)
{
    if (!transfer.row || !LIST_RESERVE(&rows, (size_t)transfer.row + 1))
        return;
    rows.count = transfer.row < rows.count ? rows.count : (size_t)transfer.row + 1;
    rows.items[transfer.row].copying += transfer.is_on_device ? transfer.end - transfer.start : 0;
    if (LIST_ADD(&transfers, transfer) && transfers.count >= MAX_WAITING)
        share_out(false);
}

void timeline_note_work(uint64_t work)
{
    present_work = work;
}

static uint64_t hash_of(copy_id copy)
{
    return hash_mix(hash_mix(0, copy.work), copy.bytes);
}

void timeline_add_call(transfer_span call, uint64_t bytes)
{
    uint64_t hash = hash_of((copy_id){.work = present_work, .bytes = bytes});
    LOCKED(&ledger_lock);
    if (bytes > 0) {
        recent[hash % RECENT_COPIES].check = (uint32_t)(hash >> 32);
        recent[hash % RECENT_COPIES].row = call.row;
    }
    add_transfer(call);
}

void timeline_add_copy(copy_id copy, uint64_t start, uint64_t end)
{
    uint64_t hash = hash_of(copy);
    LOCKED(&ledger_lock);
    __atomic_store_n(&has_times, true, __ATOMIC_RELAXED);
    if (recent[hash % RECENT_COPIES].check == (uint32_t)(hash >> 32) && end >= start)
        add_transfer((transfer_span){
            .start = start, .end = end, .row = recent[hash % RECENT_COPIES].row, .is_on_device = true});
}

void timeline_add_times(line_groups *lines)
{
    if (!has_times)
        return;
    share_out(true);
    double tick_ns = clock_tick_ns();
    for (row_number row = 1; row < rows.count && group_of_row(lines, row); row++) {
        group_of_row(lines, row)->idle_ns += (uint64_t)((double)rows.items[row].idle * tick_ns);
        group_of_row(lines, row)->copy_ns += (uint64_t)((double)rows.items[row].copying * tick_ns);
    }
}

void timeline_reset(void)
{
    if (rows.count > 0)
        memset(rows.items, 0, rows.count * sizeof *rows.items);
    kernels.count = transfers.count = rows.count = 0;
}
