/* Reductions on CUDA. A block reduces each span of a line, and a second step combines the spans' totals. With
 * reduce_call.in_chunks, one thread reduces a whole line instead. */
#include "cuda/span.cuh"

/** reduce_find by a whole block, with the result in every thread. */
__device__ __forceinline__ int64_t find_in_block(ferry_dtype type, reduce_line line, range part,
                                                 accumulator extreme)
{
    accumulator first[1] = {integer_accumulator(UINT64_MAX)};
#pragma unroll 8
    for (int64_t i = part.last - 1 - threadIdx.x; i >= part.first; i -= LANES)
        first[0].integer = reduce_is_extreme(type, line, i, extreme) ? uint64_t(i) : first[0].integer;
    block_reduce(FERRY_MIN, FERRY_U64, first);
    return int64_t(broadcast(first[0]).integer);
}

template <int Reduction, ferry_dtype Type>
__device__ void finish_output(const reduce_call &call, unsigned spans_apart, int64_t output)
{
    int64_t length = live_elements(call.size);
    accumulator total =
        partials_total<Reduction, Type>(call.partials + output * spans_apart, span_count(length));
    double scale = 1;
    if constexpr (Reduction == FERRY_NORM) {
        scale = reduce_rescale(Reduction, broadcast(total));
        if (scale != 1)
            total = span_total<Reduction, Type>(reduce_locate(&call, Type, output), {0, length}, scale);
    }
    if ((Reduction == FERRY_MIN || Reduction == FERRY_MAX) && call.finds_index) {
        accumulator extreme = broadcast(total);
        int64_t span =
            find_in_block(accumulator_dtype(Type), partials_line(call.partials + output * spans_apart),
                          {0, span_count(length)}, extreme);
        total.integer =
            find_in_block(Type, reduce_locate(&call, Type, output), span_range(length, span), extreme);
    }
    if (threadIdx.x == 0)
        store_accumulator(call.out_type, call.out, output, reduce_result(Reduction, total, scale));
}

/* Each block reduces one span. If there is only one output, the last block to finish also combines the spans'
 * totals, which saves a launch. */
template <int Reduction, ferry_dtype Type> struct reduce_spans {
    reduce_call call;
    unsigned spans;
    unsigned *ticket;

    __device__ void operator()() const
    {
        reduce_line line = call.outputs == 1 ? call.line : reduce_locate(&call, Type, blockIdx.x / spans);
        accumulator total =
            span_total<Reduction, Type>(line, span_range(live_elements(call.size), blockIdx.x % spans), 1);
        if (threadIdx.x == 0)
            call.partials[blockIdx.x] = total;
        if (call.outputs == 1 && is_last_block(ticket))
            finish_output<Reduction, Type>(call, spans, 0);
    }
};

template <int Reduction, ferry_dtype Type> struct reduce_outputs {
    reduce_call call;
    unsigned spans;

    __device__ void operator()() const
    {
        if (!call.in_chunks) {
            finish_output<Reduction, Type>(call, spans, blockIdx.x);
        } else if (int64_t output = thread_index(); output < call.outputs) {
            reduce_line line = reduce_locate(&call, Type, output);
            reduce_finish_chunks(Reduction, Type, &call, output,
                                 reduce_chunks(Reduction, Type, line, live_elements(call.size), 1));
        }
    }
};

template <int Reduction> struct reduction {
    template <ferry_dtype Type> static cudaError_t run(const cuda_queue *queue, const reduce_call &call)
    {
        int64_t length = call.size.rows * call.size.width;
        auto spans = unsigned(call.size.count ? max_spans(length) : span_count(length));
        reduce_outputs<Reduction, Type> outputs{call, spans};
        if (call.in_chunks)
            return launch_each(queue, call.outputs, outputs);
        CUDA_TRY(launch_spans(queue, call.outputs * spans,
                              reduce_spans<Reduction, Type>{call, spans, queue->ticket}));
        return call.outputs == 1 ? cudaSuccess : launch(queue, call.outputs, outputs);
    }
};

cudaError_t cuda_reduce(const cuda_queue *queue, const kernel_call *call)
{
#define REDUCTION_CASE(id, types) \
    case id: FOR_TYPE(types, call->type, reduction<id>::run, queue, call->reduce)
    switch (call->reduce.reduction) {
        REDUCTIONS(REDUCTION_CASE)
    default: return cudaErrorInvalidValue;
    }
}
