/* The passes of common/gmres.h on CUDA. A block takes a span, and the last block to finish adds the spans'
 * sums. */
#include "cuda/launch.cuh"

/* Sums that a thread forms at once, which is also how many of its loads are in flight. */
constexpr int TOGETHER = 8, RESIDENT = 4;

template <gmres_pass Pass, ferry_dtype Type> struct gmres_spans {
    gmres_call call;
    unsigned *ticket;

    __device__ void update(range part) const
    {
        int vectors = gmres_weight_count(Pass, &call);
        double scale = gmres_scale(&call);
        for (int64_t i = part.first + threadIdx.x; i < part.last; i += LANES) {
            double combination = 0;
#pragma unroll TOGETHER
            for (int vector = 0; vector < vectors; vector++)
                combination += call.weights[vector] * load_real(Type, call.basis, vector * call.stride + i);
            gmres_store(Pass, Type, &call, scale, i, combination);
        }
    }

    /* Add up term(sum, i) over `part` for each sum, and give the totals to thread 0's `keep`. */
    template <typename Term, typename Keep> __device__ void add_up(range part, Term term, Keep keep) const
    {
        int count = gmres_sum_count(Pass, &call);
        for (int first = 0; first < count; first += TOGETHER) {
            accumulator sums[TOGETHER] = {};
            for (int64_t i = part.first + threadIdx.x; i < part.last; i += LANES)
#pragma unroll
                for (int k = 0; k < TOGETHER; k++)
                    sums[k].real += term(min(first + k, count - 1), i);
            block_reduce(FERRY_SUM, FERRY_F64, sums);
#pragma unroll
            for (int k = 0; k < TOGETHER; k++)
                if (threadIdx.x == 0 && first + k < count)
                    keep(first + k, sums[k]);
        }
    }

    __device__ void operator()() const
    {
        if (gmres_skips(Pass, call.state))
            return;
        range part = span_range(call.length, blockIdx.x);
        if (Pass != GMRES_PROJECT)
            update(part);
        if (gmres_sum_count(Pass, &call) == 0)
            return;
        add_up(
            part,
            [&](int sum, int64_t i) {
                return load_real(Type, call.basis, sum * call.stride + i) * load_real(Type, call.w, i);
            },
            [&](int sum, accumulator total) {
                call.partials[int64_t(sum) * gridDim.x + blockIdx.x] = total;
            });
        if (is_last_block(ticket))
            add_up(
                {0, gridDim.x},
                [&](int sum, int64_t span) { return call.partials[int64_t(sum) * gridDim.x + span].real; },
                [&](int sum, accumulator total) { call.sums[sum] = total.real; });
    }
};

template <gmres_pass Pass> struct pass {
    template <ferry_dtype Type> static cudaError_t run(const cuda_queue *queue, const gmres_call &call)
    {
        return launch<RESIDENT>(queue, span_count(call.length), gmres_spans<Pass, Type>{call, queue->ticket});
    }
};

cudaError_t cuda_gmres(const cuda_queue *queue, const kernel_call *call)
{
#define PASS_CASE(id, region) \
    case id: FOR_TYPE(FLOATS, call->type, pass<id>::run, queue, call->gmres)
    switch (call->gmres.pass) {
        GMRES_PASSES(PASS_CASE)
    }
    return cudaErrorInvalidValue;
}
