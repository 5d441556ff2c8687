/* Arguments and shared code of the gather, scatter-add, segment-sum and cell-offset kernels. All arrays are
 * packed. The call's type is that of the values, or for cell offsets that of the keys. */
#ifndef KERNELS_COMMON_INDEXING_H
#define KERNELS_COMMON_INDEXING_H

#include "common/fault.h"
#include "common/reduce.h"

typedef struct {
    const void *data;
    ferry_dtype type;
} index_list;

BODY uint64_t index_at(index_list indices, int64_t i)
{
    return load_integer(indices.type, indices.data, i);
}

/** Row and column of element `i` of rows of `width`, without a division in the usual case. */
typedef struct {
    int64_t row, column;
} position;

BODY position position_of(int64_t i, int64_t width)
{
    position at = {.row = width == 1 ? i : i / width, .column = width == 1 ? 0 : i % width};
    return at;
}

typedef struct {
    extent size; /* of the output */
    void *out;
    const void *source;
    extent indexed_size; /* of the source */
    index_list indices;
} gather_call;

/** The reverse of a gather: `size` is that of the source, and `indexed_size` that of the output. */
typedef gather_call put_call;

/* Copy between element `i` and the same column of the row that its index names. */
BODY void copy_indexed(ferry_dtype type, const gather_call *call, fault_sink faults, int64_t i, bool gathers)
{
    position at = position_of(i, call->size.width);
    uint64_t index = index_at(call->indices, at.row), rows = (uint64_t)live_rows(call->indexed_size);
    if (index < rows) {
        int64_t indexed = (int64_t)index * call->size.width + at.column;
        store_integer(type, call->out, gathers ? i : indexed,
                      load_integer(type, call->source, gathers ? indexed : i));
    } else {
        report_fault(faults, FAULT_INDEX, is_signed(call->indices.type), index, rows);
    }
}

BODY void gather_item(ferry_dtype type, const gather_call *call, fault_sink faults, int64_t i)
{
    copy_indexed(type, call, faults, i, true);
}

BODY void put_item(ferry_dtype type, const put_call *call, fault_sink faults, int64_t i)
{
    copy_indexed(type, call, faults, i, false);
}

typedef struct {
    extent size; /* of the values */
    accumulator *sums;
    const void *values;
    index_list indices;
    extent sums_size;
    bool drops; /* skip an index out of range without reporting a fault */
} scatter_call;

/** An element's index in `sums`, or -1 if its row is out of range. `rows` is live_rows(call->sums_size). */
BODY int64_t scatter_target(const scatter_call *call, fault_sink faults, uint64_t rows, uint64_t index,
                            int64_t width, int64_t column)
{
    if (index < rows)
        return (int64_t)index * width + column;
    if (!call->drops)
        report_fault(faults, FAULT_INDEX, is_signed(call->indices.type), index, rows);
    return -1;
}

/** Segment k adds the rows order[offsets[k]] up to order[offsets[k + 1]]. */
typedef struct {
    int64_t segments, width, rows;
    void *out;
    const void *values;
    const int64_t *order, *offsets;
} segment_call;

typedef struct {
    extent size; /* of the offsets */
    int64_t *offsets;
    const void *keys;
    extent keys_size;
} offsets_call;

BODY bool key_is_below(ferry_dtype type, const void *keys, int64_t i, int64_t bound)
{
    uint64_t key = load_integer(type, keys, i);
    return is_signed(type) ? (int64_t)key < bound : key < (uint64_t)bound;
}

/** Binary search: the position of the first sorted key in `among` that is not below `bound`. */
BODY int64_t first_key_from(ferry_dtype type, const void *keys, range among, int64_t bound)
{
    while (among.first < among.last) {
        int64_t middle = among.first + (among.last - among.first) / 2;
        if (key_is_below(type, keys, middle, bound))
            among.first = middle + 1;
        else
            among.last = middle;
    }
    return among.first;
}

#endif
