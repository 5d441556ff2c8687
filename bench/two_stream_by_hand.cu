/* The baseline for examples/two_stream: cuFFT, one kernel that pushes and deposits by atomics, and all steps
 * as one graph. Usage: two_stream_by_hand CELLS STEPS */
#include "measure.h"

#include <cuda_runtime.h>
#include <cufft.h>

#include <string>

constexpr int THREADS = 256, PER_CELL = 16;
constexpr double PI = 3.14159265358979323846, DT = 0.2;

/** `state` has a row for each of x, y, z and the three velocities, and `force` a grid for each axis. */
struct plasma {
    double *state, *density, *potential, *force, *energy;
    double2 *spectrum;
    int side, cells, particles;
};

static __device__ double wrapped(double x, int side)
{
    x += x < 0 ? side : 0;
    return x - (x >= side ? side : 0);
}

/* Call visit(cell, weight) for the eight cells around a particle. */
template <typename Visit> static __device__ void for_cloud(const double (&x)[3], int side, Visit visit)
{
#pragma unroll
    for (int corner = 0; corner < 8; corner++) {
        int cell = 0;
        double weight = 1;
#pragma unroll
        for (int d = 0; d < 3; d++) {
            int low = int(x[d]), up = corner >> (2 - d) & 1;
            cell = cell * side + (low + up < side ? low + up : 0);
            weight *= up ? x[d] - low : 1 - (x[d] - low);
        }
        visit(cell, weight);
    }
}

static __device__ void deposit(const plasma &p, const double (&x)[3])
{
    for_cloud(x, p.side, [&](int cell, double weight) { atomicAdd(&p.density[cell], weight / PER_CELL); });
}

static __global__ void load(plasma p)
{
    int n = blockIdx.x * THREADS + threadIdx.x;
    if (n >= p.particles)
        return;
    double wave_number = 2 * PI / p.side, speed = sqrt(3.0 / 8) / (3 * wave_number), x[3];
    for (int d = 2, cell = n / PER_CELL; d >= 0; d--, cell /= p.side)
        x[d] = cell % p.side + (n >> (2 - d) & 1 ? 0.75 : 0.25);
    double shift = 1e-6 / wave_number * sin(wave_number * (x[0] + x[1] + x[2]));
    for (int d = 0; d < 3; d++) {
        p.state[size_t(d) * p.particles + n] = x[d] = wrapped(x[d] + shift, p.side);
        p.state[size_t(3 + d) * p.particles + n] = n & 8 ? speed : -speed;
    }
    deposit(p, x);
}

static __global__ void divide(plasma p)
{
    int n = blockIdx.x * THREADS + threadIdx.x, half = p.side / 2 + 1;
    if (n >= p.side * p.side * half)
        return;
    double a = sinpi(double(n % half) / p.side), b = sinpi(double(n / half % p.side) / p.side),
           c = sinpi(double(n / half / p.side) / p.side);
    double scale = n ? 1 / (4 * (a * a + b * b + c * c) * p.cells) : 0;
    p.spectrum[n] = {p.spectrum[n].x * scale, p.spectrum[n].y * scale};
}

static __global__ void differentiate(plasma p, int step)
{
    int n = blockIdx.x * THREADS + threadIdx.x;
    double energy = 0;
    for (int d = 2, stride = 1; d >= 0 && n < p.cells; d--, stride *= p.side) {
        int at = n / stride % p.side, last = p.side - 1;
        double force =
            (p.potential[n + (at ? -1 : last) * stride] - p.potential[n + (at < last ? 1 : -last) * stride]) /
            2;
        p.force[d * p.cells + n] = force;
        p.density[n] = 0;
        energy += force * force / 2;
    }
    __shared__ double warps[THREADS / 32];
    for (int half = 16; half > 0; half /= 2)
        energy += __shfl_down_sync(~0U, energy, half);
    if (threadIdx.x % 32 == 0)
        warps[threadIdx.x / 32] = energy;
    __syncthreads();
    for (int warp = 1; warp < THREADS / 32; warp++)
        energy += warps[warp];
    if (threadIdx.x == 0)
        atomicAdd(&p.energy[step], energy);
}

static __global__ void push(plasma p)
{
    int n = blockIdx.x * THREADS + threadIdx.x;
    if (n >= p.particles)
        return;
    double x[3], v[3];
    for (int d = 0; d < 3; d++)
        x[d] = p.state[size_t(d) * p.particles + n], v[d] = p.state[size_t(3 + d) * p.particles + n];
    for_cloud(x, p.side, [&](int cell, double weight) {
        for (int d = 0; d < 3; d++)
            v[d] += DT * weight * __ldg(&p.force[d * p.cells + cell]);
    });
    for (int d = 0; d < 3; d++) {
        p.state[size_t(3 + d) * p.particles + n] = v[d];
        p.state[size_t(d) * p.particles + n] = x[d] = wrapped(x[d] + DT * v[d], p.side);
    }
    deposit(p, x);
}

static cudaStream_t stream;
static cudaGraphExec_t all_steps;
static plasma state;
static int steps;

static int blocks(int threads)
{
    return (threads - 1) / THREADS + 1;
}

static void reset()
{
    cudaMemsetAsync(state.density, 0, state.cells * sizeof(double), stream);
    cudaMemsetAsync(state.energy, 0, steps * sizeof(double), stream);
    load<<<blocks(state.particles), THREADS, 0, stream>>>(state);
}

static double last_energy()
{
    double energy = NAN;
    cudaMemcpy(&energy, state.energy + steps - 1, sizeof energy, cudaMemcpyDeviceToHost);
    return energy;
}

static void capture_steps()
{
    int side = state.side;
    cufftHandle forward, inverse;
    cufftPlan3d(&forward, side, side, side, CUFFT_D2Z);
    cufftPlan3d(&inverse, side, side, side, CUFFT_Z2D);
    cufftSetStream(forward, stream);
    cufftSetStream(inverse, stream);
    cudaGraph_t graph;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed);
    for (int step = 0; step < steps; step++) {
        cufftExecD2Z(forward, state.density, state.spectrum);
        divide<<<blocks(side * side * (side / 2 + 1)), THREADS, 0, stream>>>(state);
        cufftExecZ2D(inverse, state.spectrum, state.potential);
        differentiate<<<blocks(state.cells), THREADS, 0, stream>>>(state, step);
        push<<<blocks(state.particles), THREADS, 0, stream>>>(state);
    }
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiateWithFlags(&all_steps, graph, 0);
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("Usage: two_stream_by_hand CELLS STEPS\n", stderr);
        return 2;
    }
    ferry_context *ctx;
    FERRY_CHECK(ferry_open(&ctx, "cuda"));
    stream = static_cast<cudaStream_t>(ferry_stream(ctx));
    state.side = std::stoi(argv[1]);
    steps = std::stoi(argv[2]);
    state.cells = state.side * state.side * state.side;
    state.particles = PER_CELL * state.cells;
    size_t grid = state.cells * sizeof(double);
    cudaMalloc(&state.state, 6 * PER_CELL * grid);
    cudaMalloc(&state.density, grid);
    cudaMalloc(&state.potential, grid);
    cudaMalloc(&state.force, 3 * grid);
    cudaMalloc(&state.spectrum, 2 * grid);
    cudaMalloc(&state.energy, steps * sizeof(double));
    capture_steps();
    MEASURE(ctx,
            {"two-stream step by hand", [] { cudaGraphLaunch(all_steps, stream); }, 1, reset, last_energy});
}
