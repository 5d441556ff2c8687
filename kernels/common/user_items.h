/* The items of a user's kernel, and the order in which every backend reduces them. NVRTC reads this file too.
 */
#ifndef KERNELS_COMMON_USER_ITEMS_H
#define KERNELS_COMMON_USER_ITEMS_H

#include "common/fault.h"
#include "common/order.h"

enum { OUTER = 0, MIDDLE = 1, INNER = 2, ITEM_AXES = 3 };

typedef struct {
    int64_t on[ITEM_AXES];
} item_index;

/** A box of items, which are numbered in row-major order. A kernel of one index uses the inner axis, and a
 * kernel of two also the outer. The first live_elements(size) items run. */
typedef struct {
    extent size;
    item_index first, last;
} item_box;

/** The axis of a kernel's index `d`, of `indices`. */
BODY int item_axis(int d, int indices)
{
    return d == indices - 1 ? INNER : d;
}

/** How far the item with this number lies from the first. */
BODY item_index item_distance(const item_box *box, int64_t item)
{
    int64_t inner = max64(box->last.on[INNER] - box->first.on[INNER], 1);
    int64_t middle = max64(box->last.on[MIDDLE] - box->first.on[MIDDLE], 1);
    item_index distance = {{item / inner / middle, item / inner % middle, item % inner}};
    return distance;
}

BODY item_index item_at(const item_box *box, int64_t item)
{
    item_index index = item_distance(box, item);
    for (int axis = 0; axis < ITEM_AXES; axis++)
        index.on[axis] += box->first.on[axis];
    return index;
}

/** Store the result of FERRY_ARGMIN or FERRY_ARGMAX: the indices of `item`, or -1 for each if that is -1. */
BODY void store_indices(int64_t *out, const item_box *box, int indices, int64_t item)
{
    item_index index = item_at(box, item);
    for (int d = 0; d < indices; d++)
        out[d] = item < 0 ? -1 : index.on[item_axis(d, indices)];
}

/* Reductions follow order.h, with more and shorter spans. A user's kernel may need so many registers that a
 * GPU holds only some of its blocks at once, and then a few long spans would finish late. */
enum { MAX_ITEM_SPANS = 4096 };

BODY int64_t item_span_length(int64_t items)
{
    return max64(divide_up(items, (int64_t)MAX_ITEM_SPANS * MIN_SPAN_LENGTH), 1) * MIN_SPAN_LENGTH;
}

/** The number of spans, which is at least 1. */
BODY int64_t item_spans(int64_t items)
{
    return max64(divide_up(items, item_span_length(items)), 1);
}

/** An upper bound on item_spans(n) for all n <= the box's capacity. */
BODY int64_t max_item_spans(const item_box *box)
{
    return max64(min64(divide_up(box->size.rows * box->size.width, MIN_SPAN_LENGTH), MAX_ITEM_SPANS), 1);
}

/** What a view needs to report a bad index. */
typedef struct ferry_index_check_ {
    fault_sink faults;
    const ferry_kernel_ *kernel; /* NULL if indices are not checked */
} index_check;

/** `array` is the position of a parameter. Returns the address that the kernel accesses instead. */
BODY int64_t report_index(const index_check *check, int line, int array, int axis, int64_t index,
                          int64_t limit)
{
    fault_place place = {check->kernel, line, array, axis};
    report_fault_at(check->faults, place, FAULT_INDEX, true, (uint64_t)index, (uint64_t)limit);
    return (int64_t)&check->faults.slot->spare;
}

#endif
