/* Reductions on CUDA. A block reduces each span of a line, and a second step combines the spans' totals. With
 * reduce_call.in_chunks, one thread reduces a whole line instead. */
#include "cuda/span.cuh"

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
    if (threadIdx.x == 0)
        store_accumulator(Type, call.out, output, reduce_result(Reduction, total, scale));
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
