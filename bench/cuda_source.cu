/* CUDA kernels that ferry-nvcc builds, beside the same loops in OpenMP, with the same compiler and flags. */
#include "measure.h"

#include <cub/block/block_reduce.cuh>

enum { LENGTH = 1 << 24, SIDE = 4096, THREADS = 256 };

static double *a, *b, *c, *device_a, *device_b, *device_c;

__global__ void triad(double *out, const double *x, const double *y, int count)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        out[i] = x[i] + 0.4 * y[i];
}

__global__ void stencil(double *out, const double *in, int side)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y,
        i = y * side + x;
    if (x > 0 && x < side - 1 && y > 0 && y < side - 1)
        out[i] = 0.25 * (in[i - 1] + in[i + 1] + in[i - side] + in[i + side]);
}

__global__ void push(double *out, const double *x, const double *v, int count)
{
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
        out[i] = v[i] + 0.1 * sin(x[i]);
}

__global__ void sum_blocks(double *out, const double *x)
{
    __shared__ double sums[THREADS];
    sums[threadIdx.x] = x[blockIdx.x * THREADS + threadIdx.x];
    for (unsigned half = THREADS / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half)
            sums[threadIdx.x] += sums[threadIdx.x + half];
    }
    if (threadIdx.x == 0)
        out[blockIdx.x] = sums[0];
}

__global__ void sum_by_shuffles(double *out, const double *x)
{
    __shared__ double of_warps[THREADS / 32];
    double sum = x[blockIdx.x * THREADS + threadIdx.x];
    for (int step = 16; step > 0; step /= 2)
        sum += __shfl_down_sync(~0U, sum, step);
    if (threadIdx.x % 32 == 0)
        of_warps[threadIdx.x / 32] = sum;
    __syncthreads();
    if (threadIdx.x > 0)
        return;
    for (int warp = 1; warp < THREADS / 32; warp++)
        sum += of_warps[warp];
    out[blockIdx.x] = sum;
}

__global__ void sum_by_cub(double *out, const double *x)
{
    typedef cub::BlockReduce<double, THREADS> reduction;
    __shared__ reduction::TempStorage storage;
    double sum = reduction(storage).Sum(x[blockIdx.x * THREADS + threadIdx.x]);
    if (threadIdx.x == 0)
        out[blockIdx.x] = sum;
}

static void triad_loop()
{
#pragma omp parallel for
    for (int i = 0; i < LENGTH; i++)
        a[i] = b[i] + 0.4 * c[i];
}

static void stencil_loop()
{
#pragma omp parallel for
    for (int y = 1; y < SIDE - 1; y++)
        for (int i = y * SIDE + 1; i < (y + 1) * SIDE - 1; i++)
            a[i] = 0.25 * (b[i - 1] + b[i + 1] + b[i - SIDE] + b[i + SIDE]);
}

static void push_loop()
{
#pragma omp parallel for
    for (int i = 0; i < LENGTH; i++)
        a[i] = c[i] + 0.1 * sin(b[i]);
}

static void sum_loop()
{
#pragma omp parallel for
    for (int block = 0; block < LENGTH / 16 / THREADS; block++) {
        double sum = 0;
        for (int i = 0; i < THREADS; i++)
            sum += b[block * THREADS + i];
        a[block] = sum;
    }
}

static double host_sum()
{
    double sum = 0;
    for (int i = 0; i < LENGTH; i += SAMPLE_STRIDE)
        sum += a[i];
    return sum;
}

static double device_sum()
{
    cudaMemcpy(a, device_a, LENGTH * sizeof *a, cudaMemcpyDeviceToHost);
    return host_sum();
}

static void clear()
{
    memset(a, 0, LENGTH * sizeof *a);
    cudaMemset(device_a, 0, LENGTH * sizeof *a);
}

#define BESIDE(name, loop, ...)                                     \
    MEASURE(ctx, {name, [] { __VA_ARGS__; }, 1, clear, device_sum}, \
            {name " by OpenMP", loop, 1, clear, host_sum})

int main()
{
    ferry_context *ctx;
    FERRY_CHECK(ferry_shared_context(&ctx, NULL));
    size_t bytes = LENGTH * sizeof(double);
    a = (double *)host_memory(bytes), b = (double *)host_memory(bytes), c = (double *)host_memory(bytes);
    for (int i = 0; i < LENGTH; i++)
        b[i] = i % 1000 * 0.006, c[i] = i % 7;
    if (cudaMalloc(&device_a, bytes) || cudaMalloc(&device_b, bytes) || cudaMalloc(&device_c, bytes) ||
        cudaMemcpy(device_b, b, bytes, cudaMemcpyDefault) ||
        cudaMemcpy(device_c, c, bytes, cudaMemcpyDefault))
        return EXIT_FAILURE;
    BESIDE("triad", triad_loop, triad<<<LENGTH / THREADS, THREADS>>>(device_a, device_b, device_c, LENGTH));
    BESIDE("stencil", stencil_loop,
           stencil<<<dim3(SIDE / 32, SIDE / 8), dim3(32, 8)>>>(device_a, device_b, SIDE));
    BESIDE("push", push_loop, push<<<LENGTH / THREADS, THREADS>>>(device_a, device_b, device_c, LENGTH));
    BESIDE("sum with barriers", sum_loop, sum_blocks<<<LENGTH / 16 / THREADS, THREADS>>>(device_a, device_b));
    BESIDE("sum with shuffles", sum_loop,
           sum_by_shuffles<<<LENGTH / 16 / THREADS, THREADS>>>(device_a, device_b));
    BESIDE("sum with BlockReduce", sum_loop,
           sum_by_cub<<<LENGTH / 16 / THREADS, THREADS>>>(device_a, device_b));
}
