/* How a kernel stamps its own start and end. Ferry's kernels and, through NVRTC, the users' include this. */
#ifndef KERNELS_CUDA_STAMP_CUH
#define KERNELS_CUDA_STAMP_CUH

/** Both NULL when device times are off. A kernel that only marks an end has no `start`. */
struct ferry_stamps_ {
    unsigned long long *start, *end;
    bool resumes; /* an earlier kernel of the same call has stamped them */
};

static __device__ inline unsigned long long ferry_clock_()
{
    unsigned long long now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

/** Blocks start in order, so the last to end is among the last to start, or else one that ran long. The
 * others leave the stamp alone: in a large grid they would queue for it. */
template <typename Body>
static __device__ __forceinline__ void ferry_stamped_(ferry_stamps_ stamps, const Body &body)
{
    const unsigned last_blocks = 2048, long_ns = 16000;
    __shared__ unsigned long long began;
    if (stamps.end && threadIdx.x == 0) {
        began = ferry_clock_();
        if (stamps.start && blockIdx.x == 0 && !stamps.resumes)
            *stamps.start = began;
        else if (stamps.start && blockIdx.x == 0 && *stamps.end < began)
            *stamps.start += began - *stamps.end; /* the gap between the two is not the call's */
    }
    body();
    if (!stamps.end)
        return;
    __syncthreads(); /* a fence would cover the last writes too, but slows a kernel of atomics by a sixth */
    if (threadIdx.x == 0) {
        unsigned long long now = ferry_clock_();
        if (gridDim.x - blockIdx.x <= last_blocks || now - began > long_ns)
            atomicMax(stamps.end, now);
    }
}

#endif
