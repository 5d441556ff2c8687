/* The summation order that every backend uses, so that sums, and with them a solver's iterations and its
 * ledger, agree bit for bit. Kernels are compiled without fused multiply-add for the same reason.
 *
 * Floating-point addition is not associative, so the order is fixed to that of a GPU's two-level reduction,
 * and a CPU imitates it. A "span" is the contiguous range of one thread block, and a "lane" is one of its
 * LANES threads; on a CPU the lanes are an array of accumulators in a vectorised loop.
 *
 *   1. The elements are cut into spans, whose length depends only on the number of elements.
 *   2. Within a span, element i goes to lane i % LANES, and each lane adds its elements in order.
 *   3. Block reduction: the lanes form LANES / WARP rows of WARP, and each column is added in order.
 *   4. Warp reduction: the WARP sums are added as a binary tree, j with j + 16, then with j + 8, and so on,
 *      as a loop of __shfl_down_sync does.
 *   5. The spans' totals are added like the elements of one more span, by steps 2 to 4. */

/* The elements are cut into contiguous spans, whose length depends only on the number of elements. Within a
 * span, element i goes to lane i % LANES, and each lane adds in order. The lanes are then folded (reduced) as
 * LANES / WARP rows of WARP: first down the columns in order, then by halving. The spans' totals are added
 * like the elements of one more span. A span is one thread block on a GPU, and one vectorised loop on a
 * CPU. */
#ifndef KERNELS_COMMON_ORDER_H
#define KERNELS_COMMON_ORDER_H

#include "common/body.h"

enum { WARP = 32, LANES = 256, MIN_SPAN_LENGTH = 1024, MAX_SPAN_LENGTH = 65536, DEFAULT_SPANS = 1024 };

/** The least multiple of MIN_SPAN_LENGTH that gives at most DEFAULT_SPANS spans, up to MAX_SPAN_LENGTH. */
BODY int64_t span_length(int64_t elements)
{
    return min64(max64(divide_up(elements, (int64_t)DEFAULT_SPANS * MIN_SPAN_LENGTH), 1) * MIN_SPAN_LENGTH,
                 MAX_SPAN_LENGTH);
}

/** The number of spans, which is at least 1. */
BODY int64_t span_count(int64_t elements)
{
    return max64(divide_up(elements, span_length(elements)), 1);
}

/** An upper bound on span_count(n) for all n <= `elements`, for when only the device knows n. */
BODY int64_t max_spans(int64_t elements)
{
    return max64(span_count(elements), min64(divide_up(elements, MIN_SPAN_LENGTH), DEFAULT_SPANS));
}

typedef struct {
    int64_t first, last;
} range;

/** The elements of a span; empty for a span past the end. */
BODY range span_range(int64_t elements, int64_t span)
{
    int64_t length = span_length(elements);
    range part = {min64(span * length, elements), min64((span + 1) * length, elements)};
    return part;
}

#endif
