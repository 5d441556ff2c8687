/* The summation order that every backend uses, so that sums, and with them a solver's iterations and its
 * ledger, agree bit for bit. Kernels are compiled without fused multiply-add for the same reason. */

/* The elements are cut into contiguous spans, whose length depends only on the number of elements. Within a
 * span, element i goes to lane i % LANES, and each lane adds in order. The lanes are then folded (reduced) as
 * LANES / WARP rows of WARP: first down the columns in order, then by halving. The spans' totals are added
 * like the elements of one more span. A span is one thread block on a GPU, and one vectorised loop on a
 * CPU. */
#ifndef KERNELS_COMMON_ORDER_H
#define KERNELS_COMMON_ORDER_H

#include "common/body.h"

enum { WARP = 32, LANES = 256, MIN_SPAN_LENGTH = 1024, MAX_SPAN_LENGTH = 65536, DEFAULT_SPANS = 1024 };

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
