/* The profiler's CUDA kernels: an empty kernel that takes a timestamp, and the copy of timestamps to the
 * host. */
#include "cuda/launch.cuh"

struct mark_time {
    __device__ void operator()() const
    {
    }
};

extern "C" __global__ void TIME_MARKER(mark_time body, ferry_time_slots_ slots)
{
    run_body(body, slots);
}

cudaError_t cuda_mark_time(const cuda_queue *queue)
{
    return launch_kernel(queue, TIME_MARKER, 1, mark_time{});
}

struct deliver_timestamps {
    deliver_call call;

    __device__ void operator()() const
    {
        for (uint64_t i = threadIdx.x; i < call.count; i += LANES)
            call.ring[(call.first + i) % call.ring_length] = call.from[i];
        __threadfence_system();
        __syncthreads();
        if (threadIdx.x == 0)
            *static_cast<volatile uint64_t *>(call.delivered) = call.first + call.count;
    }
};

cudaError_t cuda_deliver(const cuda_queue *queue, const kernel_call *call)
{
    return launch(queue, 1, deliver_timestamps{call->deliver});
}
