/* The Krylov stages of common/krylov.h on CUDA. Each stage is one kernel. If it forms sums, the last block to
 * finish adds the blocks' partial sums and updates the scalars. */
#include "cuda/launch.cuh"

/* Elements in flight per thread, and blocks per multiprocessor: more blocks would spill registers. */
constexpr int ITEMS = 4, RESIDENT = 4;

template <krylov_stage Stage, ferry_dtype Type, bool Jacobi> struct krylov_pass {
    krylov_call call;
    unsigned *ticket;

    /* The last block changes the state only after every block has read it. */
    __device__ void operator()() const
    {
        int64_t block = block_in_order(call.backwards);
        range part = span_range(call.length, block);
        if (!krylov_has_sums(Stage))
            part = {block * (ITEMS * LANES), min64((block + 1) * (ITEMS * LANES), call.length)};
        const krylov_state state = *call.state;
        accumulator sums[KRYLOV_SUMS] = {};
#pragma unroll 1
        for (int64_t first = part.first + threadIdx.x; first < part.last; first += ITEMS * LANES) {
            krylov_values in[ITEMS];
#pragma unroll
            for (int k = 0; k < ITEMS; k++)
                in[k] = krylov_load(Stage, Type, Jacobi, &call, min64(first + k * LANES, part.last - 1));
#pragma unroll
            for (int k = 0; k < ITEMS; k++)
                if (first + k * LANES < part.last && !krylov_skips(Stage, &state)) {
                    krylov_terms terms =
                        krylov_store(Stage, Type, Jacobi, &call, &state, first + k * LANES, in[k]);
                    sums[0].real += terms.first;
                    sums[1].real += terms.second;
                }
            if (krylov_skips(Stage, &state)) /* late, so that the first loads do not wait for the state */
                break;
        }
        if (krylov_takes_checkpoint(Stage, &state))
#pragma unroll 1
            for (int64_t i = part.first + threadIdx.x; i < part.last; i += LANES)
                krylov_copy_to_checkpoint(Stage, Type, &call, &state, i);
        if (krylov_renews_shadow(Stage, &state))
#pragma unroll 1
            for (int64_t i = part.first + threadIdx.x; i < part.last; i += LANES)
                krylov_copy_to_shadow(Type, &call, i);
        if (krylov_has_sums(Stage) && !krylov_skips(Stage, &state) &&
            grid_sum(FERRY_F64, sums, call.partials, ticket, call.backwards)) {
            krylov_state next = *call.state;
            krylov_end_stage(Stage, &next, &call, sums[0].real, sums[1].real);
            *call.state = next;
        }
    }
};

template <krylov_stage Stage> struct stage {
    template <ferry_dtype Type> static cudaError_t run(const cuda_queue *queue, const krylov_call &call)
    {
        int64_t blocks =
            krylov_has_sums(Stage) ? span_count(call.length) : divide_up(call.length, ITEMS * LANES);
        if (call.jacobi)
            return launch<RESIDENT>(queue, blocks, krylov_pass<Stage, Type, true>{call, queue->ticket});
        return launch<RESIDENT>(queue, blocks, krylov_pass<Stage, Type, false>{call, queue->ticket});
    }
};

cudaError_t cuda_krylov(const cuda_queue *queue, const kernel_call *call)
{
#define STAGE_CASE(id, ...) \
    case id: FOR_TYPE(FLOATS, call->type, stage<id>::run, queue, call->krylov)
    switch (call->krylov.stage) {
        KRYLOV_STAGES(STAGE_CASE, 0)
    }
    return cudaErrorInvalidValue;
}
