/* How a kernel records its start and end timestamps. Included by Ferry's kernels and, through NVRTC, by user
 * kernels. */
#ifndef KERNELS_CUDA_TIMESTAMP_CUH
#define KERNELS_CUDA_TIMESTAMP_CUH

/** Where a kernel writes its timestamps. Both pointers are NULL when device times are off, and `start` is
 * NULL for a kernel that only marks an end. */
struct ferry_time_slots_ {
    unsigned long long *start, *end;
    bool resumes; /* an earlier kernel of the same call has already written both */
};

static __device__ inline unsigned long long ferry_clock_()
{
    unsigned long long now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

/** Run `body` between two timestamps. Blocks start in order, so the last block to end either is among the
 * last to start or ran long. Only such blocks update the end timestamp: in a large grid, atomics from all
 * blocks would contend for it. */
template <typename Body>
static __device__ __forceinline__ void ferry_run_timed_(ferry_time_slots_ slots, const Body &body)
{
    const unsigned last_blocks = 2048, long_ns = 16000;
    __shared__ unsigned long long began;
    if (slots.end && threadIdx.x == 0) {
        began = ferry_clock_();
        if (slots.start && blockIdx.x == 0 && !slots.resumes)
            *slots.start = began;
        else if (slots.start && blockIdx.x == 0 && *slots.end < began)
            *slots.start += began - *slots.end; /* exclude the gap between the call's kernels */
    }
    body();
    if (!slots.end)
        return;
    __syncthreads(); /* a fence would cover the last writes too, but slows a kernel of atomics by a sixth */
    if (threadIdx.x == 0) {
        unsigned long long now = ferry_clock_();
        if (gridDim.x - blockIdx.x <= last_blocks || now - began > long_ns)
            atomicMax(slots.end, now);
    }
}

#endif
