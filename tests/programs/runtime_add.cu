/* A vector addition through the CUDA runtime API, with a deliberate download in its loop, for
 * tests/profile/observe/programs.c. It does not link Ferry. */
#include <cuda_profiler_api.h>
#include <nvtx3/nvToolsExt.h>

#include <cstdio>

template <typename T> __global__ void vector_add(T *sum, const T *other)
{
    sum[blockIdx.x * blockDim.x + threadIdx.x] += other[threadIdx.x] + 1;
}

int main()
{
    static float host[1024];
    float *sum, *other;
    cudaMalloc(&sum, sizeof host);
    cudaMalloc(&other, sizeof host);
    cudaMemset(sum, 0, sizeof host);
    cudaMemcpy(other, host, sizeof host, cudaMemcpyHostToDevice);
    for (int step = 0; step < 12; step++) {
        if (step == 4 || step == 7)
            step == 4 ? cudaProfilerStart() : cudaProfilerStop();
        nvtxRangePushA("step");
        vector_add<<<4, 256>>>(sum, other);
        cudaMemcpy(host, sum, 8, cudaMemcpyDeviceToHost); /* planted */
        nvtxRangePop();
    }
    cudaMemcpy2D(other, 64, sum, 128, 32, 4, cudaMemcpyDefault);
    cudaDeviceSynchronize();
    printf("the sum is %g\n", host[0]);
    return cudaGetLastError() != cudaSuccess ||
           cudaDeviceReset() != cudaSuccess; /* many programs end with a reset */
}
