/* Arguments and shared code of the prefix-sum, compaction and append kernels. All arrays are packed.
 *
 * A prefix sum (scan) is reduce-then-scan, over the spans of order.h: one pass totals each span, and a second
 * scans each span, starting from the sum of the totals before it. Stream compaction is the same scan of a
 * mask, in which a kept row's exclusive sum is its place in the output. */
#ifndef KERNELS_COMMON_POPULATION_H
#define KERNELS_COMMON_POPULATION_H

#include "common/fault.h"
#include "common/reduce.h"

typedef struct {
    extent size;
    void *out;
    const void *in;
    bool exclusive;
    accumulator *partials; /* one for each of max_spans(elements) */
} scan_call;

/** Compaction has two passes. With `out` NULL, count each span's kept rows and their total. With `out` set,
 * move the rows to the positions that those counts give. */
typedef struct {
    extent size; /* of the input */
    const uint8_t *mask;
    accumulator *partials; /* one for each of max_spans(rows) */
    int64_t *total;
    void *out;
    const void *in;
} compact_call;

/** With `out` set, append the rows. A last launch, of one item and with `out` NULL, increases the count. */
typedef struct {
    extent size;
    void *out;
    const void *in;
    extent added, held; /* the input's rows, and the output's with the count so far */
    int64_t *count;
} append_call;

BODY void append_item(ferry_dtype type, const append_call *call, fault_sink faults, int64_t i)
{
    if (call->out) {
        int64_t target = live_elements(call->held) + i;
        if (target < call->held.rows * call->held.width)
            store_integer(type, call->out, target, load_integer(type, call->in, i));
        return;
    }
    int64_t wanted = live_rows(call->held) + live_rows(call->added);
    if (wanted > call->held.rows)
        report_fault(faults, FAULT_OVERFLOW, true, (uint64_t)wanted, (uint64_t)call->held.rows);
    *call->count = min64(wanted, call->held.rows);
}

#endif
