/* Waits that are needed for different reasons, and some that are not. Each is marked with its verdict. */
#include <thrust/device_vector.h>
#include <thrust/fill.h>

#include <chrono>
#include <cstdio>

__global__ void add(int *to) { *to += 1; }
__global__ void show(const int *value) { printf("%d\n", *value); }

void check() { cudaDeviceSynchronize(); } // needless: after each launch
void finish() { cudaDeviceSynchronize(); } // for one of its callers

int main()
{
    int *a, *pinned, *managed, pageable;
    float ms;
    cudaStream_t other;
    cudaEvent_t start, stop;
    cudaMalloc(&a, 4), cudaMallocHost(&pinned, 4), cudaMallocManaged(&managed, 4), cudaMemset(a, 0, 4);
    cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking), cudaEventCreate(&start), cudaEventCreate(&stop);
    *managed = 0;
    for (int step = 0; step < 20; step++) {
        add<<<1, 1>>>(a);
        cudaStreamSynchronize(0); // needed: between two streams
        add<<<1, 1, 0, other>>>(a), cudaEventRecord(start, other), cudaStreamWaitEvent(0, start);
        add<<<1, 1>>>(managed), check();
        add<<<1, 1>>>(managed), check();
        add<<<1, 1>>>(managed), finish(); // the caller that needs none
    }
    add<<<1, 1>>>(managed);
    cudaDeviceSynchronize(); // needed: for managed memory
    printf("%d\n", *managed);
    add<<<1, 1>>>(managed), finish(), printf("%d\n", *managed);
    cudaMemcpyAsync(pinned, a, 4, cudaMemcpyDefault);
    cudaDeviceSynchronize(); // needed: for pinned memory
    cudaMemcpyAsync(&pageable, a, 4, cudaMemcpyDefault);
    cudaDeviceSynchronize(); // needed: for pageable memory
    show<<<1, 1>>>(a);
    cudaDeviceSynchronize(); // needed: for output
    cudaEventRecord(start), add<<<1, 1>>>(a), cudaEventRecord(stop);
    cudaEventSynchronize(stop); // timer: of events
    cudaEventElapsedTime(&ms, start, stop), add<<<1, 1>>>(a);
    cudaDeviceSynchronize(); // timer: of the host
    (void)std::chrono::steady_clock::now();
    cudaLaunchHostFunc(0, [](void *) {}, 0);
    cudaDeviceSynchronize(); // unchecked: after a host function
    thrust::fill(thrust::device, a, a + 1, 0), add<<<1, 1>>>(a);
    cudaDeviceSynchronize(); // needless: before a copy that blocks
    return cudaMemcpy(&pageable, a, 4, cudaMemcpyDefault);
}
