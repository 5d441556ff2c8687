/* Prefix sums and stream compaction on the host, by the two passes of common/population.h. Between them, one
 * thread scans the spans' totals. */
#include "host/kernels.h"

#include "base/float_traps.h"

#include <string.h>

static void total_share(const kernel_call *call, range share)
{
    const scan_call *scan = &call->scan;
    for (int64_t span = share.first; span < share.last; span++)
        scan->partials[span] = host_span_total(
            FERRY_SUM, call->type, (reduce_line){.a = scan->in, .b = scan->in, .stride_a = 1, .stride_b = 1},
            span_range(live_elements(scan->size), span), 1);
}

/* Sums within a chunk and within a span are kept separate from the span's starting offset, so that small
 * terms are not lost to rounding against a large running total. */
BODY void scan_spans(ferry_dtype type, const scan_call *shared, range share)
{
    const scan_call call = *shared;
    for (int64_t span = share.first; span < share.last; span++) {
        range part = span_range(live_elements(call.size), span);
        accumulator before = call.partials[span], chunks = {0};
        for (int64_t i = part.first; i < part.last;) {
            accumulator chunk = {0};
            for (int64_t end = min64(i + CHUNK, part.last); i < end; i++) {
                accumulator next = accumulator_add(type, chunk, load_accumulator(type, call.in, i));
                store_accumulator(
                    type, call.out, i,
                    accumulator_add(type, before,
                                    accumulator_add(type, chunks, call.exclusive ? chunk : next)));
                chunk = next;
            }
            chunks = accumulator_add(type, chunks, chunk);
        }
    }
}

static void scan_share(const kernel_call *call, range share)
{
    FOR_TYPE(NUMBERS, call->type, scan_spans, &call->scan, share)
}

/* Replace each total by the sum of those before it, and return the sum of all. */
static accumulator totals_to_starts(ferry_dtype type, accumulator *totals, int64_t count)
{
    HOLD_FLOAT_TRAPS(); /* a prefix sum discards the sum of all */
    accumulator sum = {0};
    for (int64_t span = 0; span < count; span++) {
        accumulator next = accumulator_add(type, sum, totals[span]);
        totals[span] = sum;
        sum = next;
    }
    return sum;
}

void host_scan(const kernel_call *call)
{
    int64_t length = live_elements(call->scan.size), spans = span_count(length);
    host_for(total_share, call, spans, length);
    totals_to_starts(call->type, call->scan.partials, spans);
    host_for(scan_share, call, spans, length);
}

VECTORISED static void count_share(const kernel_call *call, range share)
{
    const compact_call *compact = &call->compact;
    for (int64_t span = share.first; span < share.last; span++) {
        range part = span_range(live_rows(compact->size), span);
        const uint8_t *mask = compact->mask;
        uint32_t kept = 0;
#pragma omp simd reduction(+ : kept)
        for (int64_t i = part.first; i < part.last; i++)
            kept += mask[i] != 0;
        compact->partials[span].integer = kept;
    }
}

/* Branch-free compaction: every row is written, but the output position advances only after a kept row. */
BODY void move_spans(ferry_dtype type, const compact_call *shared, range share)
{
    const compact_call call = *shared;
    int64_t rows = live_rows(call.size), row_bytes = call.size.width * element_bytes(type);
    int64_t end = share.last < span_count(rows) ? (int64_t)call.partials[share.last].integer : *call.total;
    int64_t to = share.first < share.last ? (int64_t)call.partials[share.first].integer : end;
    for (int64_t i = span_range(rows, share.first).first; to < end; to += call.mask[i++] != 0)
        if (call.size.width == 1)
            store_integer(type, call.out, to, load_integer(type, call.in, i));
        else
            memcpy((char *)call.out + to * row_bytes, (const char *)call.in + i * row_bytes,
                   (size_t)row_bytes);
}

static void move_share(const kernel_call *call, range share)
{
    FOR_TYPE(WORDS, call->type, move_spans, &call->compact, share)
}

void host_compact(const kernel_call *call)
{
    const compact_call *compact = &call->compact;
    int64_t rows = live_rows(compact->size), spans = span_count(rows);
    host_for(compact->out ? move_share : count_share, call, spans, rows);
    if (!compact->out)
        *compact->total = (int64_t)totals_to_starts(FERRY_I64, compact->partials, spans).integer;
}
