/* Reductions on the host. Arrays of LANES accumulators stand for a GPU block's threads, so that the sums
 * follow the order in common/order.h. */
#include "host/kernels.h"

BODY void add_to_lanes(int reduction, ferry_dtype type, accumulator lanes[LANES], reduce_line line,
                       range part, double scale)
{
    int64_t i = part.first;
    for (; i + LANES <= part.last; i += LANES)
#pragma omp simd
        for (int j = 0; j < LANES; j++)
            lanes[j] =
                reduce_combine(reduction, type, lanes[j], reduce_term(reduction, type, line, i + j, scale));
    for (; i < part.last; i++)
        lanes[i % LANES] =
            reduce_combine(reduction, type, lanes[i % LANES], reduce_term(reduction, type, line, i, scale));
}

BODY void total_of_span(ferry_dtype type, int reduction, accumulator *total, reduce_line line, range part,
                        double scale)
{
    accumulator lanes[LANES];
    for (int j = 0; j < LANES; j++)
        lanes[j] = reduce_identity(reduction, type);
    if (line.stride_a == 1 && line.stride_b == 1 && scale == 1)
        add_to_lanes(reduction, type, lanes,
                     (reduce_line){.a = line.a, .b = line.b, .stride_a = 1, .stride_b = 1}, part, 1);
    else
        add_to_lanes(reduction, type, lanes, line, part, scale);
    *total = block_reduce(reduction, type, lanes);
}

VECTORISED static accumulator span_total(int reduction, ferry_dtype type, reduce_line line, range part,
                                         double scale)
{
    accumulator total = {0};
#define SPAN_CASE(id, types) \
    case id: FOR_TYPE(types, type, total_of_span, id, &total, line, part, scale) break;
    switch (reduction) {
        REDUCTIONS(SPAN_CASE)
    default: break;
    }
    return total;
}

accumulator host_span_total(int reduction, ferry_dtype type, reduce_line line, range part, double scale)
{
    return span_total(reduction, type, line, part, scale);
}

double host_add_partials(const accumulator *partials, int64_t count)
{
    return span_total(FERRY_SUM, FERRY_F64, partials_line(partials), (range){.first = 0, .last = count}, 1)
        .real;
}

static void reduce_spans(const kernel_call *call, range share)
{
    const reduce_call *reduce = &call->reduce;
    int64_t length = live_elements(reduce->size), spans = span_count(length);
    for (int64_t k = share.first; k < share.last; k++)
        reduce->partials[k] =
            span_total(reduce->reduction, call->type, reduce_locate(reduce, call->type, k / spans),
                       span_range(length, k % spans), 1);
}

static void finish_outputs(const kernel_call *call, range share)
{
    const reduce_call *reduce = &call->reduce;
    int reduction = reduce->reduction;
    int64_t length = live_elements(reduce->size), spans = span_count(length);
    for (int64_t output = share.first; output < share.last; output++) {
        accumulator total = reduce->partials[output * spans];
        if (spans > 1)
            total = span_total(partials_reduction(reduction), accumulator_dtype(call->type),
                               partials_line(reduce->partials + output * spans),
                               (range){.first = 0, .last = spans}, 1);
        double scale = reduce_rescale(reduction, total);
        if (scale != 1)
            total = span_total(reduction, call->type, reduce_locate(reduce, call->type, output),
                               (range){.first = 0, .last = length}, scale);
        if (reduce->finds_index) {
            int64_t span =
                reduce_find(accumulator_dtype(call->type), partials_line(reduce->partials + output * spans),
                            (range){.first = 0, .last = spans}, total);
            total.integer = (uint64_t)reduce_find(call->type, reduce_locate(reduce, call->type, output),
                                                  span_range(length, span), total);
        }
        store_accumulator(reduce->out_type, reduce->out, output, reduce_result(reduction, total, scale));
    }
}

/* reduce_chunks for several adjacent outputs in lockstep, so that their strided lines share cache lines. */
BODY void chunks_in_step(ferry_dtype type, int reduction, const reduce_call *reduce, range share)
{
    enum { TOGETHER = 128 };
    int64_t length = live_elements(reduce->size);
    for (int64_t output = share.first; output < share.last; output += TOGETHER) {
        int64_t count = min64(TOGETHER, share.last - output);
        reduce_line lines[TOGETHER];
        accumulator totals[TOGETHER], chunks[TOGETHER];
        for (int64_t j = 0; j < count; j++) {
            lines[j] = reduce_locate(reduce, type, output + j);
            totals[j] = chunks[j] = reduce_identity(reduction, type);
        }
        for (int64_t i = 0; i < length; i++) {
            for (int64_t j = 0; j < count; j++)
                chunks[j] =
                    reduce_combine(reduction, type, chunks[j], reduce_term(reduction, type, lines[j], i, 1));
            for (int64_t j = 0; (i % CHUNK == CHUNK - 1 || i == length - 1) && j < count; j++) {
                totals[j] = reduce_combine(reduction, type, totals[j], chunks[j]);
                chunks[j] = reduce_identity(reduction, type);
            }
        }
        for (int64_t j = 0; j < count; j++)
            reduce_finish_chunks(reduction, type, reduce, output + j, totals[j]);
    }
}

static void reduce_in_chunks(const kernel_call *call, range share)
{
#define CHUNK_CASE(id, types) \
    case id: FOR_TYPE(types, call->type, chunks_in_step, id, &call->reduce, share) break;
    switch (call->reduce.reduction) {
        REDUCTIONS(CHUNK_CASE)
    default: break;
    }
}

void host_reduce(const kernel_call *call)
{
    const reduce_call *reduce = &call->reduce;
    int64_t length = live_elements(reduce->size), elements = reduce->outputs * length;
    if (reduce->in_chunks) {
        host_for(reduce_in_chunks, call, reduce->outputs, elements);
        return;
    }
    host_for(reduce_spans, call, reduce->outputs * span_count(length), elements);
    host_for(finish_outputs, call, reduce->outputs, elements);
}
