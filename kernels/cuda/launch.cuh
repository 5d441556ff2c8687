/* The launch helpers for Ferry's CUDA kernels, and the warp-, block- and grid-level reductions they share. */
#ifndef KERNELS_CUDA_LAUNCH_CUH
#define KERNELS_CUDA_LAUNCH_CUH

#include "cuda/device.h"
#include "cuda/timestamp.cuh"

#include <type_traits>

constexpr unsigned ALL_LANES = 0xFFFFFFFFU;

/** The maximum number of blocks of LANES threads that one multiprocessor holds. */
#if __CUDA_ARCH__ == 700 || __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000
constexpr int MAX_RESIDENT = 8;
#else
constexpr int MAX_RESIDENT = 4;
#endif

/** Run a kernel's body between its timestamps. With programmatic dependent launch, which graphs use, a kernel
 * starts while its predecessor still runs, and waits here for the predecessor's results. */
template <typename Body> __device__ __forceinline__ void run_body(const Body &body, ferry_time_slots_ slots)
{
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
    asm volatile("griddepcontrol.launch_dependents;");
#endif
    ferry_run_timed_(slots, body);
}

/** Every kernel is a body, a struct of arguments with a call operator. It runs in blocks of LANES threads,
 * with few enough registers for `Resident` blocks to share a multiprocessor. */
template <typename Body, int Resident>
__global__ void __launch_bounds__(LANES, Resident < MAX_RESIDENT ? Resident : MAX_RESIDENT)
    ferry_kernel(const __grid_constant__ Body body, const ferry_time_slots_ slots)
{
    run_body(body, slots);
}

template <typename Body>
cudaError_t launch_kernel(const cuda_queue *queue, void (*kernel)(Body, ferry_time_slots_), int64_t blocks,
                          const Body &body)
{
    if (blocks > INT32_MAX)
        return cudaErrorInvalidConfiguration;
    cudaLaunchAttribute early = {cudaLaunchAttributeProgrammaticStreamSerialization};
    early.val.programmaticStreamSerializationAllowed = 1;
    cudaLaunchConfig_t config = {dim3(unsigned(max64(blocks, 1))), dim3(LANES), 0, queue->stream, &early,
                                 queue->overlaps_launches};
    timestamp_slots slots = *queue->time_slots;
    static_assert(sizeof slots == sizeof(ferry_time_slots_));
    queue->time_slots->resumes = true;
    void *arguments[] = {const_cast<Body *>(&body), &slots};
    return cudaLaunchKernelExC(&config, reinterpret_cast<const void *>(kernel), arguments);
}

template <int Resident = 1, typename Body>
cudaError_t launch(const cuda_queue *queue, int64_t blocks, const Body &body)
{
    return launch_kernel(queue, ferry_kernel<Body, Resident>, blocks, body);
}

/** For bodies with a block per span: all DEFAULT_SPANS blocks should be resident at once. */
template <typename Body> cudaError_t launch_spans(const cuda_queue *queue, int64_t blocks, const Body &body)
{
    return launch<8>(queue, blocks, body);
}

/** Launch a thread for each of `items`. */
template <typename Body> cudaError_t launch_each(const cuda_queue *queue, int64_t items, const Body &body)
{
    return launch(queue, divide_up(items, LANES), body);
}

#define CUDA_TRY(...)                       \
    do {                                    \
        cudaError_t tried_ = (__VA_ARGS__); \
        if (tried_ != cudaSuccess)          \
            return tried_;                  \
    } while (0)

/** A switch that returns function<type>(...), for each type of a set. */
#define FOR_TYPE(set, type, function, ...)                                                \
    switch (type) {                                                                       \
        set(FOR_TYPE_CASE, function, __VA_ARGS__) default : return cudaErrorInvalidValue; \
    }
#define FOR_TYPE_CASE(dtype, T, function, ...) \
    case dtype: return function<dtype>(__VA_ARGS__);

__device__ inline int64_t thread_index()
{
    return int64_t(blockIdx.x) * LANES + threadIdx.x;
}

/* Warp and block reductions in the order that common/order.h defines. The result is in lane 0, or thread
 * 0. */

__device__ __forceinline__ accumulator warp_reduce(int reduction, ferry_dtype type, accumulator value)
{
    for (int half = WARP / 2; half > 0; half /= 2)
        value = reduce_combine(reduction, type, value,
                               integer_accumulator(__shfl_down_sync(ALL_LANES, value.integer, half)));
    return value;
}

/** Reduce `Count` values per thread across the block, each separately. */
template <int Count>
__device__ __forceinline__ void block_reduce(int reduction, ferry_dtype type, accumulator (&values)[Count])
{
    __shared__ accumulator lanes[Count][LANES];
    __syncthreads();
    for (int k = 0; k < Count; k++)
        lanes[k][threadIdx.x] = values[k];
    __syncthreads();
    if (threadIdx.x >= WARP)
        return;
    for (int k = 0; k < Count; k++) {
        for (int row = WARP; row < LANES; row += WARP)
            values[k] = reduce_combine(reduction, type, values[k], lanes[k][row + threadIdx.x]);
        values[k] = warp_reduce(reduction, type, values[k]);
    }
}

/** Thread 0's value, in every thread. */
__device__ inline accumulator broadcast(accumulator value)
{
    __shared__ accumulator shared;
    __syncthreads();
    if (threadIdx.x == 0)
        shared = value;
    __syncthreads();
    return shared;
}

/** True in all threads of the last block to get here, which then sees what thread 0 of every block wrote.
 * This lets a grid-wide reduction end in one kernel. Each block increments `ticket` after a fence, and the
 * last increment wraps it back to zero for the next kernel. */
__device__ inline bool is_last_block(unsigned *ticket)
{
    bool last = false;
    if (threadIdx.x == 0) {
        __threadfence();
        last = atomicInc(ticket, gridDim.x - 1) == gridDim.x - 1;
        __threadfence();
    }
    return __syncthreads_or(last);
}

/** This block's index, reversed if `backwards`. When passes alternate in direction, each starts on the data
 * that the previous pass left in the cache. */
__device__ inline unsigned block_in_order(bool backwards)
{
    return backwards ? gridDim.x - 1 - blockIdx.x : blockIdx.x;
}

/** Sum across the grid, where each block holds one span. Returns true in the one thread that then holds the
 * totals. */
template <int Count>
__device__ __forceinline__ bool grid_sum(ferry_dtype type, accumulator (&sums)[Count], accumulator *partials,
                                         unsigned *ticket, bool backwards = false)
{
    block_reduce(FERRY_SUM, type, sums);
    for (int k = 0; k < Count && threadIdx.x == 0; k++)
        partials[k * gridDim.x + block_in_order(backwards)] = sums[k];
    if (!is_last_block(ticket))
        return false;
    for (int k = 0; k < Count; k++)
        sums[k] = integer_accumulator(0);
#pragma unroll 4
    for (unsigned i = threadIdx.x; i < gridDim.x; i += LANES)
        for (int k = 0; k < Count; k++)
            sums[k] = accumulator_add(type, sums[k], partials[k * gridDim.x + i]);
    block_reduce(FERRY_SUM, type, sums);
    return threadIdx.x == 0;
}

#endif
