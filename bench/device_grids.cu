/* GPU benchmarks of a reduction, a stencil and deposits as FERRY_KERNEL kernels, against CUDA by hand, and of
 * matrix-free CG. bench/jax_peers.py has the same work in JAX. */
#include "grid_kernels.h"
#include "measure.h"

#include <cub/device/device_reduce.cuh>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <string>

constexpr int64_t LENGTH = 1 << 26, PARTICLES = 1 << 24;
constexpr int SIDE = 512;

static ferry_context *ctx;
static cudaStream_t stream;
static ferry_array *out, *in[4];

static double *data(const ferry_array *array)
{
    return static_cast<double *>(ferry_array_data(array));
}

static void clear()
{
    FERRY_CHECK(ferry_fill(out, 0));
}

static double check()
{
    return sum_of_squares(out);
}

static void release()
{
    ferry_release(out);
    for (ferry_array *&array : in) {
        ferry_release(array);
        array = nullptr;
    }
}

struct term {
    const double *a, *b, *c, *d;
    __device__ double operator()(int i) const
    {
        return sqrt(a[i] * a[i] + b[i] * b[i]) * c[i] + d[i];
    }
};

static void measure_expression()
{
    for (uint32_t k = 0; k < 4; k++)
        in[k] = scrambled(ctx, 1, &LENGTH, k);
    out = scrambled(ctx, 0, nullptr, 0);
    static ferry_array *workspace = scrambled(ctx, 1, &PARTICLES, 0);
    auto by_ferry = [] {
        FERRY_CHECK(ferry_launch(expression, ferry_each_row(in[0]), out, in[0], in[1], in[2], in[3]));
    };
    auto by_cub = [] {
        auto terms = thrust::make_transform_iterator(
            thrust::counting_iterator<int>(0), term{data(in[0]), data(in[1]), data(in[2]), data(in[3])});
        size_t bytes = ferry_array_bytes(workspace);
        cub::DeviceReduce::Max(data(workspace), bytes, terms, data(out), int(LENGTH), stream);
    };
    MEASURE(ctx, {"expression", by_ferry, 10, clear, check}, {"expression by CUB", by_cub, 10, clear, check});
    release();
}

/* A thread walks `Depth` planes, with the column's values in registers. */
template <int Depth>
static __global__ void diffuse_by_hand(double *__restrict__ next, const double *__restrict__ u)
{
    constexpr int PLANE = SIDE * SIDE;
    int k = blockIdx.x * blockDim.x + threadIdx.x, j = blockIdx.y * blockDim.y + threadIdx.y;
    int first = 1 + blockIdx.z * Depth, at = first * PLANE + j * SIDE + k;
    if (k < 1 || k >= SIDE - 1 || j < 1 || j >= SIDE - 1)
        return;
    double below = u[at - PLANE], here = u[at];
#pragma unroll
    for (int n = 0; n < Depth; n++, at += PLANE) {
        double above = u[at + PLANE];
        next[at] = 0.4 * here + 0.1 * (below + above + u[at - SIDE] + u[at + SIDE] + u[at - 1] + u[at + 1]);
        below = here;
        here = above;
    }
}

template <int Depth> static void stencil_by_hand()
{
    static_assert((SIDE - 2) % Depth == 0);
    diffuse_by_hand<Depth>
        <<<dim3(SIDE / 64, SIDE / 4, (SIDE - 2) / Depth), dim3(64, 4), 0, stream>>>(data(out), data(in[0]));
}

static void measure_stencil()
{
    const int64_t shape[] = {SIDE, SIDE, SIDE};
    in[0] = scrambled(ctx, 3, shape, 0);
    out = scrambled(ctx, 3, shape, 1);
    auto by_ferry = [] { FERRY_CHECK(ferry_launch(diffuse, ferry_each_interior(out, 1), out, in[0])); };
    MEASURE(ctx, {"stencil 512³", by_ferry, 10, clear, check},
            {"stencil 512³ by hand, 1 plane a thread", stencil_by_hand<1>, 10, clear, check},
            {"stencil 512³ by hand, 3 planes a thread", stencil_by_hand<3>, 10, clear, check},
            {"stencil 512³ by hand, 6 planes a thread", stencil_by_hand<6>, 10, clear, check},
            {"stencil 512³ by hand, 15 planes a thread", stencil_by_hand<15>, 10, clear, check});
    release();
}

static __device__ void weigh_one(double *density, int row, double x, double y)
{
    int i = int(x), j = int(y);
    double a = x - i, b = y - j, *corner = density + i * row + j;
    atomicAdd(corner, (1 - a) * (1 - b));
    atomicAdd(corner + 1, (1 - a) * b);
    atomicAdd(corner + row, a * (1 - b));
    atomicAdd(corner + row + 1, a * b);
}

static __global__ void weigh_by_atomics(double *density, int row, const double *x, const double *y)
{
    int n = blockIdx.x * blockDim.x + threadIdx.x;
    weigh_one(density, row, x[n], y[n]);
}

static __global__ void weigh_in_shared(double *density, int row, const double *x, const double *y)
{
    extern __shared__ double copy[];
    for (int k = threadIdx.x; k < row * row; k += blockDim.x)
        copy[k] = 0;
    __syncthreads();
    for (int n = blockIdx.x * blockDim.x + threadIdx.x; n < PARTICLES; n += gridDim.x * blockDim.x)
        weigh_one(copy, row, x[n], y[n]);
    __syncthreads();
    for (int k = threadIdx.x; k < row * row; k += blockDim.x)
        atomicAdd(density + k, copy[k]);
}

static void measure_deposit(int side, bool is_sorted)
{
    static int row, multiprocessors;
    row = side + 1;
    cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0);
    for (uint32_t k = 0; k < 2; k++)
        in[k] = scrambled(ctx, 1, &PARTICLES, k);
    FERRY_CHECK(ferry_launch(place, ferry_each_row(in[0]), in[0], in[1], side,
                             is_sorted ? PARTICLES / side / side : 0));
    const int64_t shape[] = {row, row};
    out = scrambled(ctx, 2, shape, 0);
    auto by_ferry = [] { FERRY_CHECK(ferry_launch(weigh, ferry_each_row(in[0]), out, in[0], in[1])); };
    auto repeatably = [] {
        FERRY_CHECK(ferry_set_repeatable_deposits(ctx, true));
        FERRY_CHECK(ferry_launch(weigh, ferry_each_row(in[0]), out, in[0], in[1]));
        FERRY_CHECK(ferry_set_repeatable_deposits(ctx, false));
    };
    auto by_atomics = [] {
        weigh_by_atomics<<<PARTICLES / 256, 256, 0, stream>>>(data(out), row, data(in[0]), data(in[1]));
    };
    auto in_shared = [] {
        weigh_in_shared<<<8 * multiprocessors, 256, ferry_array_bytes(out), stream>>>(
            data(out), row, data(in[0]), data(in[1]));
    };
    std::string name = "deposit " + std::to_string(side) + (is_sorted ? "², sorted" : "², random");
    std::string names[] = {name + ", repeatable", name + " by atomics", name + " by shared memory"};
    const benchmark group[] = {{name.c_str(), by_ferry, 3, clear, check},
                               {names[0].c_str(), repeatably, 3, clear, check},
                               {names[1].c_str(), by_atomics, 3, clear, check},
                               {names[2].c_str(), in_shared, 3, clear, check}};
    measure(ctx, group, ferry_array_bytes(out) <= 48 << 10 ? 4 : 3);
    release();
}

static void measure_cg(int64_t side)
{
    static ferry_solver *solver;
    const int64_t shape[] = {side, side};
    in[0] = scrambled(ctx, 2, shape, 0);
    out = scrambled(ctx, 2, shape, 1);
    ferry_solver_options options = {sizeof options};
    options.max_iterations = 200;
    options.fixed_count = options.replay_callbacks = true;
    auto product = [](ferry_array *y, const ferry_array *x, void *) {
        return ferry_launch(laplace, ferry_each_element(y), y, x);
    };
    FERRY_CHECK(ferry_solver_create_matrix_free(&solver, product, out, &options));
    std::string name = "matrix-free CG " + std::to_string(side);
    MEASURE(ctx, {name.c_str(), [] { FERRY_CHECK(ferry_solve(out, solver, in[0])); }, 1, clear, check});
    ferry_solver_free(solver);
    release();
}

int main()
{
    FERRY_CHECK(ferry_open(&ctx, "cuda"));
    stream = static_cast<cudaStream_t>(ferry_stream(ctx));
    measure_expression();
    measure_stencil();
    for (int side : {32, 1024})
        for (bool is_sorted : {false, true})
            measure_deposit(side, is_sorted);
    measure_cg(256);
    measure_cg(2048);
}
