/* The arithmetic of reductions, shared by the host and CUDA kernels. Each output reduces one strided line of
 * the input, in an accumulator of 64 bits. There are two layouts:
 *
 *   - A long line is reduced in parallel, in the order of order.h.
 *   - With `in_chunks`, one thread reduces a whole line by blocked summation: it adds CHUNK elements at a
 *     time, and then the chunks' sums, which keeps the rounding error small.
 *
 * The 2-norm first sums plain squares. Only if that total overflowed or is tiny does a second pass scale the
 * elements by a power of two, which is exact. Argmin and argmax first reduce to the extreme value, and then
 * search for its first occurrence. */
#ifndef KERNELS_COMMON_REDUCE_H
#define KERNELS_COMMON_REDUCE_H

#include "common/element.h"
#include "common/order.h"

#include <ferry/reduction.h>
#include <float.h>

enum { REDUCE_DOT = FERRY_ARGMAX + 1 };

/** X(reduction, types) */
#define REDUCTIONS(X)     \
    X(FERRY_SUM, NUMBERS) \
    X(FERRY_MIN, NUMBERS) X(FERRY_MAX, NUMBERS) X(FERRY_NORM, FLOATS) X(REDUCE_DOT, NUMBERS)

/** A line: the strided elements that reduce to one output. Without a second input, `b` equals `a`. */
typedef struct {
    const void *a, *b;
    int64_t stride_a, stride_b;
} reduce_line;

typedef struct {
    int reduction;
    bool finds_index; /* give where the minimum or maximum is first found, not its value */
    ferry_dtype out_type;
    extent size;      /* of each line */
    reduce_line line; /* of the first output */
    void *out;        /* packed */
    int64_t outputs;
    int ndim; /* of the outputs, with each input's strides between their lines */
    int64_t shape[MAX_DIMENSIONS], strides_a[MAX_DIMENSIONS], strides_b[MAX_DIMENSIONS];
    /* One thread for each output: for short lines, or many strided lines. */
    bool in_chunks;
    accumulator *partials; /* unless in_chunks: max_spans partial results for each output */
} reduce_call;

enum { CHUNK = 256 };

BODY reduce_line reduce_locate(const reduce_call *call, ferry_dtype type, int64_t output)
{
    reduce_line line = call->line;
    for (int d = call->ndim - 1; d >= 0; d--) {
        int64_t bytes = output % call->shape[d] * element_bytes(type);
        line.a = (const char *)line.a + bytes * call->strides_a[d];
        line.b = (const char *)line.b + bytes * call->strides_b[d];
        output /= call->shape[d];
    }
    return line;
}

BODY accumulator reduce_identity(int reduction, ferry_dtype type)
{
    if (reduction != FERRY_MIN && reduction != FERRY_MAX)
        return integer_accumulator(0);
    if (is_float(type))
        return real_accumulator(reduction == FERRY_MIN ? INFINITY : -INFINITY);
    uint64_t largest = UINT64_MAX >> (64 - 8 * element_bytes(type) + is_signed(type));
    uint64_t smallest = is_signed(type) ? ~largest : 0;
    return integer_accumulator(reduction == FERRY_MIN ? largest : smallest);
}

/** The term that element `i` contributes. `scale` is 1, except in a norm's second pass. */
BODY accumulator reduce_term(int reduction, ferry_dtype type, reduce_line line, int64_t i, double scale)
{
    accumulator a = load_accumulator(type, line.a, i * line.stride_a);
    if (reduction == FERRY_NORM) {
        /* A nonzero element adds at least DBL_MIN, so a total of zero is exact and needs no second pass. */
        double square = (a.real * scale) * (a.real * scale), smallest = a.real != 0 ? DBL_MIN : 0;
        return real_accumulator(square < smallest ? smallest : square);
    }
    if (reduction != REDUCE_DOT)
        return a;
    accumulator b = load_accumulator(type, line.b, i * line.stride_b);
    return is_float(type) ? real_accumulator(a.real * b.real) : integer_accumulator(a.integer * b.integer);
}

BODY accumulator reduce_combine(int reduction, ferry_dtype type, accumulator a, accumulator b)
{
    if (reduction != FERRY_MIN && reduction != FERRY_MAX)
        return accumulator_add(type, a, b);
    if (is_float(type)) {
        bool first = (reduction == FERRY_MIN ? a.real < b.real : a.real > b.real) | (a.real != a.real);
        return real_accumulator(first ? a.real : b.real);
    }
    bool less = is_signed(type) ? (int64_t)a.integer < (int64_t)b.integer : a.integer < b.integer;
    return integer_accumulator(less == (reduction == FERRY_MIN) ? a.integer : b.integer);
}

/** A sum of squares below this may have lost digits to underflow. */
#define TINY_SQUARE 0x1p-900

/** 1, unless this is a norm whose squares overflowed or lost digits: then the scale for a second pass. */
BODY double reduce_rescale(int reduction, accumulator total)
{
    if (reduction == FERRY_NORM && total.real > DBL_MAX)
        return 0x1p-600;
    return reduction == FERRY_NORM && total.real > 0 && total.real < TINY_SQUARE ? 0x1p600 : 1;
}

BODY accumulator reduce_result(int reduction, accumulator total, double scale)
{
    return reduction == FERRY_NORM ? real_accumulator(sqrt(total.real) / scale) : total;
}

BODY accumulator reduce_chunks(int reduction, ferry_dtype type, reduce_line line, int64_t length,
                               double scale)
{
    accumulator total = reduce_identity(reduction, type);
    for (int64_t first = 0; first < length; first += CHUNK) {
        accumulator chunk = reduce_identity(reduction, type);
        for (int64_t i = first; i < min64(first + CHUNK, length); i++)
            chunk = reduce_combine(reduction, type, chunk, reduce_term(reduction, type, line, i, scale));
        total = reduce_combine(reduction, type, total, chunk);
    }
    return total;
}

/** Whether element `i` is the extreme of its line. */
BODY bool reduce_is_extreme(ferry_dtype type, reduce_line line, int64_t i, accumulator extreme)
{
    accumulator a = load_accumulator(type, line.a, i * line.stride_a);
    return is_float(type) ? a.real == extreme.real || a.real != a.real : a.integer == extreme.integer;
}

/** The index of the first element of `part` that is the extreme, or -1. */
BODY int64_t reduce_find(ferry_dtype type, reduce_line line, range part, accumulator extreme)
{
    for (int64_t i = part.first; i < part.last; i++)
        if (reduce_is_extreme(type, line, i, extreme))
            return i;
    return -1;
}

/** Store an output whose first pass, in chunks, gave `total`. */
BODY void reduce_finish_chunks(int reduction, ferry_dtype type, const reduce_call *call, int64_t output,
                               accumulator total)
{
    double scale = reduce_rescale(reduction, total);
    if (scale != 1)
        total = reduce_chunks(reduction, type, reduce_locate(call, type, output), live_elements(call->size),
                              scale);
    if (call->finds_index) {
        range all = {.first = 0, .last = live_elements(call->size)};
        total =
            integer_accumulator((uint64_t)reduce_find(type, reduce_locate(call, type, output), all, total));
    }
    store_accumulator(call->out_type, call->out, output, reduce_result(reduction, total, scale));
}

/** The spans' totals, as a line for one more span to reduce with partials_reduction and accumulator_dtype. */
BODY reduce_line partials_line(const accumulator *partials)
{
    reduce_line line = {.a = partials, .b = partials, .stride_a = 1, .stride_b = 1};
    return line;
}

BODY int partials_reduction(int reduction)
{
    return reduction == FERRY_MIN || reduction == FERRY_MAX ? reduction : FERRY_SUM;
}

#endif
