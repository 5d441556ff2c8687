#include "cuda/launch.cuh"

template <krylov_stage Stage, ferry_dtype Type, bool Jacobi> struct krylov_pass {
    krylov_call call;
    unsigned *ticket;

    /* The last block changes the state only after every block has read it. */
    __device__ void operator()() const
    {
        const krylov_state state = *call.state;
        if (krylov_skips(Stage, &state))
            return;
        if (!krylov_has_sums(Stage)) {
            if (thread_index() < call.length)
                krylov_element(Stage, Type, Jacobi, &call, &state, thread_index());
            return;
        }
        range part = span_range(call.length, blockIdx.x);
        wide sums[KRYLOV_SUMS] = {};
        for (int64_t i = part.first + threadIdx.x; i < part.last; i += LANES) {
            krylov_terms terms = krylov_element(Stage, Type, Jacobi, &call, &state, i);
            sums[0].real += terms.first;
            sums[1].real += terms.second;
        }
        if (add_across_blocks(FERRY_F64, sums, call.partials, ticket))
            krylov_finish(Stage, &call, sums[0].real, sums[1].real);
    }
};

template <krylov_stage Stage> struct stage {
    template <ferry_dtype Type> static cudaError_t run(const cuda_queue *queue, const krylov_call &call)
    {
        int64_t blocks = krylov_has_sums(Stage) ? span_count(call.length) : divide_up(call.length, LANES);
        if (call.jacobi)
            return launch_spans(queue, blocks, krylov_pass<Stage, Type, true>{call, queue->ticket});
        return launch_spans(queue, blocks, krylov_pass<Stage, Type, false>{call, queue->ticket});
    }
};

cudaError_t cuda_krylov(const cuda_queue *queue, const kernel_call *call)
{
#define STAGE_CASE(id) \
    case id: FOR_TYPE(FLOATS, call->type, stage<id>::run, queue, call->krylov)
    switch (call->krylov.stage) {
        KRYLOV_STAGES(STAGE_CASE)
    }
    return cudaErrorInvalidValue;
}
