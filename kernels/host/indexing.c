/* Scatter-add, planned segment sums and cell offsets on the host. None of them uses atomic adds. */
#include "host/kernels.h"

#include <string.h>

/* Scatter-add by privatisation: the values are split into parts. Each part after the first adds into a
 * private copy of the sums, and the copies are merged at the end. There are fewer parts where the copies
 * would be large relative to the values. */
size_t host_scatter_workspace(const scatter_call *call)
{
    int64_t sums = call->sums_size.rows * call->sums_size.width, values = call->size.rows * call->size.width;
    int64_t parts = min64(host_threads(values), values / max64(2 * sums, 1));
    return (size_t)(max64(parts - 1, 0) * sums) * sizeof(accumulator);
}

static int64_t scatter_sums(const kernel_call *call)
{
    return max64(call->scatter.sums_size.rows * call->scatter.sums_size.width, 1);
}

static int scatter_parts(const kernel_call *call)
{
    return 1 + (int)((int64_t)(call->workspace_bytes / sizeof(accumulator)) / scatter_sums(call));
}

/* The sums are accessed in random order, so each is prefetched AHEAD rows before its use. */
BODY void scatter_rows(ferry_dtype index_type, ferry_dtype type, const kernel_call *call, accumulator *sums,
                       range part)
{
    enum { AHEAD = 32 };
    scatter_call local = call->scatter;
    local.indices.type = index_type;

    uint64_t rows = (uint64_t)live_rows(local.sums_size);
    for (int64_t i = part.first; i < part.last; i++) {
        int64_t streamed =
            min64(i + 4L * AHEAD, part.last - 1); /* non-temporal, to leave the cache to the sums */
        __builtin_prefetch((const char *)local.indices.data + streamed * element_bytes(index_type), 0, 0);
        __builtin_prefetch((const char *)local.values + streamed * element_bytes(type), 0, 0);
        uint64_t coming = index_at(local.indices, min64(i + AHEAD, part.last - 1));
        __builtin_prefetch(&sums[coming < rows ? coming : 0], 1);
        int64_t target = scatter_target(&local, call->faults, rows, index_at(local.indices, i), 1, 0);
        if (target >= 0)
            sums[target] = accumulator_add(type, sums[target], load_accumulator(type, local.values, i));
    }
}

BODY void scatter_part(ferry_dtype type, const kernel_call *call, accumulator *sums, range part)
{
    const scatter_call *scatter = &call->scatter;
    if (scatter->size.width == 1) {
        FOR_TYPE(INTEGERS, scatter->indices.type, scatter_rows, type, call, sums, part)
        return;
    }
    for (int64_t i = part.first; i < part.last; i++) {
        position at = position_of(i, scatter->size.width);
        int64_t target = scatter_target(scatter, call->faults, (uint64_t)live_rows(scatter->sums_size),
                                        index_at(scatter->indices, at.row), scatter->size.width, at.column);
        if (target >= 0)
            sums[target] = accumulator_add(type, sums[target], load_accumulator(type, scatter->values, i));
    }
}

static void scatter_share(const kernel_call *call, range share)
{
    for (int64_t part = share.first; part < share.last; part++) {
        accumulator *sums = call->scatter.sums;
        if (part > 0)
            sums = memset((accumulator *)call->workspace + (part - 1) * scatter_sums(call), 0,
                          (size_t)scatter_sums(call) * sizeof(accumulator));
        range values = host_share(live_elements(call->scatter.size), (int)part, scatter_parts(call));
        FOR_TYPE(NUMBERS, call->type, scatter_part, call, sums, values)
    }
}

static void merge_share(const kernel_call *call, range share)
{
    accumulator *sums = call->scatter.sums;
    ferry_dtype type = call->type;
    for (int64_t part = 1; part < scatter_parts(call); part++) {
        const accumulator *local = (const accumulator *)call->workspace + (part - 1) * scatter_sums(call);
        for (int64_t k = share.first; k < share.last; k++)
            sums[k] = accumulator_add(type, sums[k], local[k]);
    }
}

void host_scatter(const kernel_call *call)
{
    int64_t sums = live_elements(call->scatter.sums_size);
    host_for(scatter_share, call, scatter_parts(call), live_elements(call->scatter.size));
    if (scatter_parts(call) > 1)
        host_for(merge_share, call, sums, sums);
}

BODY void add_segments(ferry_dtype type, const segment_call *call, range share)
{
    for (int64_t output = share.first; output < share.last; output++) {
        position at = position_of(output, call->width);
        accumulator total = {0};
        for (int64_t k = call->offsets[at.row], last = call->offsets[at.row + 1]; k < last;) {
            accumulator chunk = {0};
            for (int64_t end = min64(k + CHUNK, last); k < end; k++)
                chunk = accumulator_add(
                    type, chunk,
                    load_accumulator(type, call->values, call->order[k] * call->width + at.column));
            total = accumulator_add(type, total, chunk);
        }
        store_accumulator(type, call->out, output, total);
    }
}

static void segment_share(const kernel_call *call, range share)
{
    FOR_TYPE(NUMBERS, call->type, add_segments, &call->segment, share)
}

void host_segment(const kernel_call *call)
{
    const segment_call *segment = &call->segment;
    host_for(segment_share, call, segment->segments * segment->width,
             (segment->rows + segment->segments) * segment->width);
}

/* A galloping search: each cell starts near the previous cell, so the range doubles from there. */
BODY void find_offsets(ferry_dtype type, const offsets_call *call, range share)
{
    int64_t length = live_rows(call->keys_size), found = 0;
    for (int64_t cell = share.first; cell < share.last; cell++) {
        int64_t reach = 16;
        while (found + reach < length && key_is_below(type, call->keys, found + reach, cell))
            reach *= 2;
        call->offsets[cell] = found = first_key_from(
            type, call->keys, (range){.first = found, .last = min64(found + reach, length)}, cell);
    }
}

static void offsets_share(const kernel_call *call, range share)
{
    FOR_TYPE(INTEGERS, call->type, find_offsets, &call->offsets, share)
}

void host_offsets(const kernel_call *call)
{
    host_for(offsets_share, call, call->offsets.size.rows, 8 * call->offsets.size.rows);
}
