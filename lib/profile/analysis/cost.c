/* Costs of transfers: measured on a GPU, and elsewhere from a model of a GPU behind PCIe 4. */
#include "profile/analysis/cost.h"

#include "base/number.h"

#include <stdlib.h>

/* The model is a latency for each call, and a rate in GB/s, which is bytes per nanosecond. */
enum { CALL_NS = 10000, DEVICE_COPY_NS = 2000 };
enum { DEVICE_RATE = 1000, PINNED_RATE = 25, PAGEABLE_RATE = 10, MANAGED_RATE = 5 };

bool cost_is_measured(const ledger_snapshot *of, const ledger_entry *row)
{
    /* A migration stalls the kernel that causes it, so it leaves no gap between kernels to measure. */
    return row->kind == FERRY_HOST_COPY ||
           (of->has_lost_times && row->reason != FERRY_REASON_MANAGED && row->facts.untimed == 0);
}

static double bytes_per_ns(const ledger_entry *row)
{
    if (row->kind == FERRY_DEVICE_COPY)
        return DEVICE_RATE;
    if (row->reason == FERRY_REASON_MANAGED)
        return MANAGED_RATE;
    return row->pageable || row->may_block ? PAGEABLE_RATE : PINNED_RATE;
}

/* A free's wait is in the cost of its allocation, as a copy's is in that of the copy. */
static double modelled_ns(const ledger_entry *row)
{
    if (row->kind == KIND_ALLOCATION)
        return CALL_NS * (2 * (double)row->count - (double)min_of(row->facts.unfreed, row->count));
    if (row->reason == FERRY_REASON_PINNED) /* the kernel moves the bytes, with no call */
        return (double)row->bytes / bytes_per_ns(row);
    uint64_t calls = row->count - min_of(max_of(row->facts.for_copies, row->facts.frees), row->count);
    return (double)calls * (row->kind == FERRY_DEVICE_COPY ? DEVICE_COPY_NS : CALL_NS) +
           (double)row->bytes / bytes_per_ns(row);
}

uint64_t cost_ns(const ledger_snapshot *of, const ledger_entry *row)
{
    if (cost_is_measured(of, row))
        return row->kind == FERRY_HOST_COPY ? row->waited_ns : row->facts.lost_ns;
    double ns = modelled_ns(row);
    return ns < 0x1p64 ? (uint64_t)ns : UINT64_MAX;
}

static int compare_costs(const void *left, const void *right, void *snapshot)
{
    const ledger_snapshot *of = snapshot;
    size_t first = *(const size_t *)left, second = *(const size_t *)right;
    uint64_t a = cost_ns(of, &of->rows.items[first]), b = cost_ns(of, &of->rows.items[second]);
    ORDER_BY(b, a);
    return (first > second) - (first < second);
}

size_t *transfer_rows_by_cost(const ledger_snapshot *of)
{
    size_t *order = calloc(of->rows.count + 1, sizeof *order);
    for (size_t i = 0; order && i < of->rows.count; i++)
        order[i] = i;
    if (order)
        qsort_r(order, of->rows.count, sizeof *order, compare_costs, (ledger_snapshot *)of);
    return order;
}
