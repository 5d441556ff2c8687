/* Attributing a GPU's idle time to the transfers that caused it. This is a sweep over the kernels by their
 * start, and the transfers by their end.
 *
 * A gap lasts from the end of all earlier kernels to the start of the next one. A transfer has a part in it
 * if that kernel had to wait for it:
 * - a call on the host that returned during the gap, before the kernel was launched; or
 * - a copy on the device that ended during the gap, after the kernel was queued behind it.
 * Each such transfer owns the gap from its own start to that of the next, and the last one owns the rest.
 * Time that would not go away with the transfer is taken off: Ferry's own around a call, the latency between
 * two kernels, and what the timers add. After the last kernel, a call owns the time for which it ran. */
#include "profile/analysis/timeline.h"

#include "base/clock.h"
#include "base/number.h"
#include "profile/ledger/state.h"

enum {
    /* So many spans are kept. The older half, for which no more records will come, is then attributed. */
    MAX_PENDING_SPANS = 1 << 19,
    /* Slots for the calls whose copies the device has not reported yet. One that is overwritten loses its
       copy. */
    RECENT_COPIES = 1 << 18,
    /* The device's times are converted to the host's clock, so a call that waited for a kernel can seem to
     * return before that kernel's end. One that returns up to this much earlier still counts as in the gap.
     */
    CLOCK_TOLERANCE_NS = 20000,
    /* The gap between two kernels that were queued back to back, which no removed transfer would close. */
    BACK_TO_BACK_NS = 1000,
    /* What CUPTI adds to a launch on an idle GPU, and again to a copy. Measured on an H100. */
    CUPTI_OVERHEAD_NS = 2500,
    /* What the two kernels that time one of Ferry's copies add. Measured on an H100 and an H200. */
    TIMESTAMP_KERNELS_NS = 10000,
};

typedef struct {
    uint64_t idle_ticks, copy_ticks;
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
} recent[RECENT_COPIES];          /* by the hash of a copy_id */
static uint64_t busy_until_ticks; /* the end of the kernels that have been shared out */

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

static void charge(const transfer_span *owner, uint64_t from, uint64_t until, uint64_t overhead_ticks)
{
    if (owner && until > from + overhead_ticks + owner->own_after)
        rows.items[owner->row].idle_ticks += until - from - overhead_ticks - owner->own_after;
}

/* What timing adds to a gap in which the host waited. */
static uint64_t timers_ns(bool has_copy)
{
    unsigned timers = __atomic_load_n(&timers_in_use, __ATOMIC_RELAXED);
    uint64_t ns = timers & TIMED_BY_CUPTI ? CUPTI_OVERHEAD_NS * (1 + has_copy) : 0;
    return (timers & TIMED_BY_FERRY) && has_copy ? ns + TIMESTAMP_KERNELS_NS : ns;
}

static bool delayed(const transfer_span *transfer, const kernel_span *next, uint64_t tolerance_ticks)
{
    if (transfer->is_on_device)
        return next->launched < transfer->end && transfer->end > busy_until_ticks;
    return transfer->end <= next->launched && transfer->end + tolerance_ticks >= busy_until_ticks;
}

/* Share out the gap before `next` among the transfers from `first` on. Returns the first that ends after the
 * gap. */
static size_t share_gap(size_t first, const kernel_span *next, double tick_ns)
{
    uint64_t tolerance_ticks = (uint64_t)(CLOCK_TOLERANCE_NS / tick_ns), at = busy_until_ticks;
    const transfer_span *owner = NULL;
    bool has_copy = false;
    for (; first < transfers.count && transfers.items[first].end <= next->start; first++) {
        const transfer_span *each = &transfers.items[first];
        has_copy |= each->is_on_device;
        if (!delayed(each, next, tolerance_ticks))
            continue;
        uint64_t start = max_of(each->start, at);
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
        if (!each->is_on_device && each->end > busy_until_ticks)
            rows.items[each->row].idle_ticks += each->end - max_of(each->start, busy_until_ticks);
    }
    return first;
}

static void share_out(bool all)
{
    LIST_SORT(&kernels, by_start);
    LIST_SORT(&transfers, by_end);
    uint64_t until = UINT64_MAX;
    if (!all)
        until = kernels.count >= transfers.count ? kernels.items[kernels.count / 2].start
                                                 : transfers.items[transfers.count / 2].end;
    double tick_ns = clock_tick_ns();
    size_t kernel = 0, transfer = 0;
    for (; kernel < kernels.count && kernels.items[kernel].start <= until; kernel++) {
        const kernel_span *next = &kernels.items[kernel];
        transfer = share_gap(transfer, next, tick_ns);
        busy_until_ticks = max_of(busy_until_ticks, next->end);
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
    if (LIST_ADD(&kernels, kernel) && kernels.count >= MAX_PENDING_SPANS)
        share_out(false);
}

static void add_transfer(transfer_span transfer)
{
    if (!transfer.row || !LIST_RESERVE(&rows, (size_t)transfer.row + 1))
        return;
    rows.count = max_of(rows.count, (size_t)transfer.row + 1);
    rows.items[transfer.row].copy_ticks += transfer.is_on_device ? transfer.end - transfer.start : 0;
    if (LIST_ADD(&transfers, transfer) && transfers.count >= MAX_PENDING_SPANS)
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
        group_of_row(lines, row)->idle_ns += (uint64_t)((double)rows.items[row].idle_ticks * tick_ns);
        group_of_row(lines, row)->copy_ns += (uint64_t)((double)rows.items[row].copy_ticks * tick_ns);
    }
}

void timeline_reset(void)
{
    list_free(&rows);
    kernels.count = transfers.count = 0;
}
