/* The language of kernels: launches, memory spaces, barriers, warps, atomics, groups and maths. */
#include "check.cuh"

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

#include <algorithm>
#include <numeric>

namespace cg = cooperative_groups;

namespace outer
{
template <class T, int Scale = 1, class... More>
__global__ void fill(T *__restrict__ out, T first, More... more)
{
    T parts[] = {first, T(more)...};
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    first += i; /* each thread has its own copy */
    out[i] = Scale * first + parts[sizeof...(more)];
}
} // namespace outer

__global__ void __launch_bounds__(64) add(int *out, const int *optional, int amount = 5)
{
    out[threadIdx.x] += optional ? *optional : amount;
}

template <class Function> __global__ void apply(int *out, Function function)
{
    out[threadIdx.x] = function(threadIdx.x);
}

__global__ void number_threads(int *out)
{
    int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    int rank = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    out[block * 24 + rank] += block * 24 + rank;
}

__host__ __device__ __noinline__ int side()
{
#ifdef __CUDA_ARCH__
    return 1;
#else
    return 2;
#endif
}

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 600
#else
__device__ double atomicAdd(double *, double);
#endif

static void launches()
{
    device_array<int> out(64), cube(24 * 30);
    ::outer::fill<int, 2><<<2, 32>>>(out.data, 1, 7.0, 9L);
    CHECK(out.read() == tabulated<int>(64, [](int i) { return 2 * (1 + i) + 9; }));
    int calls = 0;
    void (*table[])(int *, const int *, int) = {add};
    outer::fill<<<dim3(1), dim3(64 >> 0), 0, 0>>>(out.data, calls++);
    if (calls == 1)
        add<<<1, 64>>>(out.data, NULL);
    else
        (*table[0])<<<1, 1>>>(NULL, NULL, 0);
    table[0]<<<1, 64>>>(out.data, NULL, 10);
    CHECK(out.read() == tabulated<int>(64, [](int i) { return i + 15; }));
    int amount = 100;
    void *arguments[] = {&out.data, &amount};
    void (*by_address)(int *, int) = outer::fill<int, 1>;
    OK(cudaLaunchKernel((void *)by_address, 1, 64, arguments, 0, 0));
    CHECK(out.read() == tabulated<int>(64, [](int i) { return i + 200; }));
    apply<<<1, 64>>>(out.data, [=] __device__(int i) { return amount * i + side(); });
    CHECK(out.read() == tabulated<int>(64, [](int i) { return 100 * i + 1; }) && side() == 2);
    number_threads<<<dim3(5, 3, 2), dim3(4, 3, 2)>>>(cube.data);
    CHECK(cube.read() == tabulated<int>(24 * 30, [](int i) { return i; }));
}

__constant__ float weights[4] = {1, 2, 3, 4};
__device__ unsigned counter;
extern __shared__ double at_file_scope[];

template <class T> __global__ void reverse(T *values)
{
    extern __shared__ __align__(8) unsigned char raw[];
    static __shared__ T fixed[2][48];
    T *dynamic = reinterpret_cast<T *>(raw);
    T *own = values + blockIdx.x * blockDim.x;
    dynamic[threadIdx.x] = own[threadIdx.x];
    __syncthreads();
    fixed[threadIdx.x / 48][threadIdx.x % 48] = at_file_scope[blockDim.x - 1 - threadIdx.x];
    if (__syncthreads_count(threadIdx.x % 3 == 0) == 32 && __syncthreads_and(1) && !__syncthreads_or(0))
        own[threadIdx.x] = fixed[threadIdx.x / 48][threadIdx.x % 48] * weights[blockIdx.x % 4];
    atomicInc(&counter, 1000000);
}

static void memory_spaces()
{
    device_array<double> values(tabulated<double>(96 * 40, [](int i) { return i; }));
    float changed = 10;
    OK(cudaMemcpyToSymbol(weights, &changed, sizeof changed, 3 * sizeof changed));
    reverse<<<40, 96, 96 * sizeof(double)>>>(values.data);
    CHECK(values.read() == tabulated<double>(96 * 40, [](int i) {
              return (i / 96 * 96 + 95 - i % 96) * (i / 96 % 4 == 3 ? 10 : i / 96 % 4 + 1);
          }));
    unsigned count;
    OK(cudaMemcpyFromSymbol(&count, counter, sizeof count));
    CHECK(count == 96 * 40);
}

__device__ void finish_in_lockstep(volatile int *sums, int lane)
{
    sums[lane] += sums[lane + 32];
    sums[lane] += sums[lane + 16];
    sums[lane] += sums[lane + 8];
    sums[lane] += sums[lane + 4];
    sums[lane] += sums[lane + 2];
    sums[lane] += sums[lane + 1];
}

__global__ void sum_as_before_volta(int *out)
{
    __shared__ int sums[128];
    sums[threadIdx.x] = threadIdx.x * threadIdx.x;
    __syncthreads();
    if (threadIdx.x >= 64)
        return;
    sums[threadIdx.x] += sums[threadIdx.x + 64];
    __syncthreads();
    if (threadIdx.x < 32)
        finish_in_lockstep(sums, threadIdx.x);
    if (threadIdx.x == 0)
        out[blockIdx.x] = sums[0];
}

__global__ void pass_a_token(int *out)
{
    __shared__ volatile int turn;
    if (threadIdx.x == 0)
        turn = 0;
    __syncthreads();
    if (threadIdx.x % 32 == 0) {
        while (turn != threadIdx.x / 32) {
        }
        out[turn] = 10 + turn;
        turn = turn + 1;
    }
}

static void waiting_without_barriers()
{
    device_array<int> out(4);
    sum_as_before_volta<<<4, 128>>>(out.data);
    CHECK(out.read() == std::vector<int>(4, 127 * 128 * 255 / 6));
    pass_a_token<<<1, 128>>>(out.data);
    CHECK(out.read() == std::vector<int>{10, 11, 12, 13});
}

enum { WARP_RESULTS = 12 };

__global__ void exchange(long long *out)
{
    int t = threadIdx.x, lane = t % warpSize;
    long long *own = out + t * WARP_RESULTS;
    own[0] = __shfl_sync(~0U, t, 5, 8);
    own[1] = __shfl_up_sync(~0U, t * 1.5, 3, 16) * 2;
    own[2] = __shfl_down_sync(~0U, (long long)t << 33, 4) >> 33;
    own[3] = __shfl_xor_sync(~0U, float(t), 9);
    own[4] = __ballot_sync(~0U, lane % 3 == 0);
    own[5] = 2 * __all_sync(~0U, t < 40) + __any_sync(~0U, t == 3);
    own[6] = __match_any_sync(~0U, lane / 5);
    own[7] = __reduce_add_sync(~0U, t);
    own[8] = lane < 12 ? __shfl_sync(0xFFF, t, 11) : __shfl_sync(~0xFFFU, t, 12);
    cg::thread_block_tile<8> tile = cg::tiled_partition<8>(cg::this_thread_block());
    own[9] = cg::reduce(tile, t, cg::plus<int>());
    own[10] = tile.shfl_down(t, 2) + 100 * tile.meta_group_rank() + 1000 * tile.ballot(t % 2);
    own[11] = cg::this_grid().thread_rank() + cg::tiled_partition(cg::this_thread_block(), 4).size();
}

static void warps()
{
    device_array<long long> out(64 * WARP_RESULTS);
    exchange<<<1, 64>>>(out.data);
    std::vector<long long> got = out.read();
    for (int t = 0; t < 64; t++) {
        int lane = t % 32, first = t - lane;
        std::vector<long long> expected = {t / 8 * 8 + 5,
                                           3 * (t % 16 >= 3 ? t - 3 : t),
                                           lane < 28 ? t + 4 : t,
                                           t ^ 9,
                                           0x49249249,
                                           t < 32 ? 3 : 0,
                                           31LL << lane / 5 * 5 & 0xFFFFFFFF,
                                           32 * first + 496,
                                           first + (lane < 12 ? 11 : 12),
                                           t / 8 * 64 + 28,
                                           (t % 8 < 6 ? t + 2 : t) + t / 8 * 100 + 0xAA * 1000,
                                           t + 4};
        CHECK(std::equal(expected.begin(), expected.end(), got.begin() + t * WARP_RESULTS));
    }
}

struct totals {
    double sum;
    float halves;
    int least, most, locked, lock;
    unsigned bits;
    unsigned long long wide;
};

__global__ void contend(totals *all)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    atomicAdd(&all->sum, i);
    atomicAdd(&all->halves, 0.5f);
    atomicMin(&all->least, -i);
    atomicMax(&all->most, i);
    atomicOr(&all->bits, 1U << i % 20);
    atomicAdd(&all->wide, 1ULL << 32);
    if (threadIdx.x == 0) {
        while (atomicCAS(&all->lock, 0, 1) != 0) {
        }
        *(volatile int *)&all->locked += 1;
        __threadfence();
        atomicExch(&all->lock, 0);
    }
}

static void atomics()
{
    device_array<totals> all(1);
    contend<<<200, 100>>>(all.data);
    totals got = all.read()[0];
    CHECK(got.sum == 19999 * 10000.0 && got.halves == 10000 && got.least == -19999 && got.most == 19999);
    CHECK(got.bits == 0xFFFFF && got.wide == 20000ULL << 32 && got.locked == 200);
}

__global__ void calculate(double *out, float x, double near_one)
{
    float4 vector = make_float4(x, 2, 3, 4);
    float sine, cosine;
    __sincosf(x, &sine, &cosine);
    double results[] = {
        rsqrtf(x * 8),
        norm3df(vector.y, vector.z, 6),
        sinpi(x * 3.0) + cospif(x),
        erfinv(erf(double(x))),
        normcdfinv(normcdf(-2.5)),
        sine * sine + cosine * cosine,
        __expf(__logf(x)),
        double(min(3, -4) + max(2U, 7U)) + min(x, 0.25),
        double(__float2int_rn(2.5f) + __float2int_ru(x) + __float2int_rz(-x * 1e20f) / (1 << 30)),
        double(__popc(0xF0F0) + __clz(1) + __ffs(8) + __brev(1U << 29) + __umulhi(1U << 31, 8)),
        double(__float_as_uint(__fadd_ru(1, x * 1e-20f)) - __float_as_uint(1.0f)),
        (near_one * near_one - 1 - 0x1p-29) * 0x1p60, /* 1 only if the product is fused */
        double(sizeof(float3) + alignof(float4) + alignof(short2) + alignof(double3))};
    for (size_t i = 0; i < sizeof results / sizeof *results; i++)
        out[i] = results[i];
}

static void maths()
{
    std::vector<double> expected = {0.5, 7, -1, 0.5, -2.5, 1, 0.5, 3.25, 1, 51, 1, 1, 40};
    device_array<double> out(expected.size());
    calculate<<<1, 1>>>(out.data, 0.5f, 1 + 0x1p-30);
    std::vector<double> got = out.read();
    for (size_t i = 0; i < expected.size(); i++)
        CHECK(fabs(got[i] - expected[i]) < 1e-5 || printf("result %zu is %g\n", i, got[i]) == 0);
}

__global__ void greet(bool is_never_reached)
{
    printf("%s: thread %d\n", __func__, threadIdx.x);
    std::printf("and %.1f\n", threadIdx.x * 0.5);
    if (is_never_reached)
        asm volatile("trap;");
}

int main()
{
    CASE("launches", launches());
    CASE("memory spaces", memory_spaces());
    CASE("waiting", waiting_without_barriers());
    CASE("warps", warps());
    CASE("atomics", atomics());
    CASE("maths", maths());
    greet<<<1, 3>>>(false);
    OK(cudaDeviceSynchronize());
    return finish();
}
