/* Kernels whose threads race, and similar ones whose threads do not. Each line that must be reported ends in
 * a comment with the kind of its finding. For two lines it is the one that loads, or else the later one. */
#include <cooperative_groups.h>
namespace cg = cooperative_groups;

// clang-format off
#define T threadIdx.x
#define I (blockIdx.x * blockDim.x + threadIdx.x)

__global__ void no_barrier_before_load(int *x)
{
    __shared__ int s[64];
    s[T] = x[T];
    x[T] = s[63 - T]; // kernel_race
}
__global__ void no_barrier_before_reuse(int *x)
{
    extern __shared__ int s[];
    for (int round = 0; round < x[0]; round++) {
        s[T] = round;
        __syncthreads();
        x[64 + T] += s[63 - T]; // kernel_race
    }
}
__global__ void no_barrier_after_clearing(int *x)
{
    __shared__ int count;
    if (T == 0) count = 0;
    if (T >= 32) atomicAdd(&count, 1); // kernel_race
    __syncthreads();
    x[T] = count;
}
__global__ void no_barrier_after_counting(int *x)
{
    __shared__ int count;
    if (T == 0) count = 0;
    __syncthreads();
    atomicAdd(&count, 1);
    if (T == 0) *x = count; // kernel_race
}
__global__ void bytes_of_neighbours(int *x)
{
    char *bytes = (char *)x;
    bytes[I] = 0;
    if (I == 32) x[100] = bytes[31]; // kernel_race
}
__global__ void smooth_in_place(int *x) { x[I] = x[I + 1] + 1; } // kernel_race
__global__ void add_without_atomic(int *x) { if (T == 0) *x += 1; } // kernel_race
__global__ void store_own_numbers(int *x) { *x = blockIdx.x; } // kernel_race
__global__ void barrier_for_grid(int *x)
{
    x[I] = 0;
    __syncthreads();
    x[128 + I] = x[127 - I]; // kernel_race
}
__global__ void last_block_without_fence(int *x)
{
    x[1 + blockIdx.x] = 9;
    if (atomicAdd(x, 1) == gridDim.x) x[9] = x[1]; // kernel_race
}
__global__ void on_heap(int *x)
{
    __shared__ int *made;
    if (T == 0) made = new int(0);
    __syncthreads();
    if (T % 32 == 0) *made += x[0]; // kernel_race
}

/* sim keeps no lockstep for these three, so their values may not be a GPU's. */
__global__ void warp_through_global(int *x)
{
    x[T] = 0;
    x[64 + T] = x[(T + 1) % 32]; // kernel_race
}
struct neighbours {
    int *at;
    __device__ neighbours(int *start) : at(start) {}
    __device__ int operator()(int value) const
    {
        at[T] = value;
        return at[(T + 1) % 32]; // kernel_race
    }
};
__global__ void warp_through_functor(int *x) { __shared__ int s[32]; neighbours next(s); x[T] = next(T); }
__global__ void warp_stores_in_loop(int *x)
{
    __shared__ int s[4];
    for (int i = 0; i < x[0]; i++) s[i] = T; // kernel_race
    __syncthreads();
    x[8 + T] = s[0];
}

__global__ void warp_reduction(int *x)
{
    __shared__ int s[64];
    s[T] = x[T];
    __syncthreads();
    volatile int *v = s;
    for (int half = 32; T < 32 && half > 0; half /= 2) v[T] += v[T + half]; // lockstep
    if (T == 0) *x = s[0];
}
__global__ void warp_broadcast(int *x)
{
    __shared__ int s;
    if (T == 0) s = *x;
    x[1 + T] = s; // lockstep
}
__global__ void lanes_store_together(int *x)
{
    __shared__ int s;
    s = T; // lockstep
    __syncthreads();
    x[T] = s;
}
__global__ void wrong_half_synchronised(int *x)
{
    x[T] = 0;
    __syncwarp(T < 16 ? 0xFFFF : 0xFFFF0000);
    x[64 + T] = x[T ^ 16]; // kernel_race
}
__global__ void mask_without_lane()
{
    if (T <= 16) __syncwarp(0xFFFF); // undefined
}
__global__ void barrier_in_branch(int *x)
{
    __syncthreads();
    if (T < 48) __syncthreads(); // divergent_barrier
}
__global__ void store_what_is_there(int *x) { x[I] = x[I + 1]; } // benign_race
__global__ void lock_without_fence(int *x)
{
    while (atomicCAS(x, 1, 0) != 1) {}
    x[1] += 1; // benign_race
    atomicExch(x, 1);
}

/* None of these has a finding. */
__global__ void with_barriers(int *x)
{
    __shared__ int s[64];
    for (int round = 0; round < 3; round++) {
        s[T] = round;
        __syncthreads();
        x[I] += s[63 - T];
        __syncthreads();
    }
}
__global__ void return_early(int *x) { if (T >= 40) return; x[T] = 0; __syncthreads(); x[64 + T] = x[39 - T]; }
__global__ void own_bytes(int *x) { ((char *)x)[I] += 1; }
__global__ void same_flag(int *x) { __shared__ double s; s = 2.5; *x = 7; x[1 + I] = s; }
__global__ void count_up(int *x) { atomicAdd(x, 1); }
__global__ void reset_count(int *x) { if (atomicAdd(x, 1) == 128) *x = 0; }
__global__ void add_by_swaps(int *x)
{
    int old = *x, assumed;
    do old = atomicCAS(x, assumed = old, old + 2); while (old != assumed);
}
__global__ void raise_if_lower(int *x) { if (*x < (int)I % 50) atomicMax(x, I % 50); }
__global__ void last_block(int *x)
{
    __shared__ bool is_last;
    x[1 + I] = 9;
    __threadfence(), __syncthreads();
    if (T == 0) is_last = atomicAdd(x, 1) == gridDim.x;
    __syncthreads();
    if (is_last) x[200 + T] = x[1 + T];
    if (is_last && T == 5) x[300] = *x, *x = 0;
}
__global__ void lock_with_fences(int *x)
{
    while (atomicCAS(x, 1, 0) != 1) {}
    __threadfence(), x[1] += 1, __threadfence();
    atomicExch(x, 1);
}
__global__ void wait_for_later_block(int *x)
{
    volatile int *flag = x;
    if (blockIdx.x == 1) x[1] = 5, __threadfence(), *flag = 0;
    if (blockIdx.x == 0) { while (*flag) {} __threadfence(), x[2] = x[1]; }
}
__global__ void butterfly(int *x)
{
    x[T] = 0;
    __syncwarp(3 << (T & ~1)), __syncwarp(5 << (T & ~2));
    x[64 + T] = x[T ^ 3];
}
__global__ void tiles(int *x) { x[T] = 0, cg::tiled_partition<8>(cg::this_thread_block()).sync(), x[64 + T] = x[T ^ 7]; }
__global__ void wide_tiles(int *x) { x[T] = 0, cg::tiled_partition<64>(cg::this_thread_block()).sync(), x[64 + T] = x[T ^ 63]; }
__global__ void release_by_addition(int *x)
{
    if (blockIdx.x == 0) x[1] = 5, __nv_atomic_add(x, 1, __NV_ATOMIC_RELEASE);
    else if (__nv_atomic_load_n(x, __NV_ATOMIC_ACQUIRE) == 2) x[2] = x[1];
}
__global__ void whole_grid(int *x)
{
    for (int round = 0; round < 2; round++) {
        x[I] = round, cg::this_grid().sync();
        x[128 + I] = x[127 - I], cg::this_grid().sync();
    }
}
__global__ void own_heap(int *x) { int *own = new int(T); x[I] = *own; delete own; }

/* Each gets an array of ones. */
static void run(void (*kernel)(int *), int blocks, int threads, int first = 1)
{
    static int *x, ones[512];
    for (int &each : ones) each = 1;
    ones[0] = first;
    if (!x) cudaMalloc(&x, sizeof ones);
    cudaMemcpy(x, ones, sizeof ones, cudaMemcpyHostToDevice);
    void *arguments[] = {&x};
    cudaLaunchCooperativeKernel((void *)kernel, blocks, threads, arguments, 256);
}

int main()
{
    for (auto each : {no_barrier_before_load, no_barrier_after_clearing, no_barrier_after_counting, bytes_of_neighbours, on_heap,
                      warp_reduction, barrier_in_branch, return_early, tiles, wide_tiles})
        run(each, 1, 64);
    for (auto each : {smooth_in_place, add_without_atomic, store_own_numbers, barrier_for_grid, with_barriers, own_bytes, same_flag,
                      count_up, reset_count, add_by_swaps, raise_if_lower, last_block, whole_grid, own_heap})
        run(each, 2, 64);
    for (auto each : {warp_through_global, warp_through_functor, warp_stores_in_loop, warp_broadcast, lanes_store_together,
                      wrong_half_synchronised, butterfly})
        run(each, 1, 32);
    for (auto each : {last_block_without_fence, store_what_is_there, lock_without_fence, lock_with_fences, wait_for_later_block,
                      release_by_addition})
        run(each, 2, 1);
    run(no_barrier_before_reuse, 1, 64, 2);
    mask_without_lane<<<1, 32>>>();
    return cudaDeviceSynchronize();
}
