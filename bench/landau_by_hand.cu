/* The baseline for examples/landau: its step as one hand-written CUDA kernel, and all steps as one graph.
 * Usage: landau_by_hand STEPS PARTICLES... */
#include "measure.h"

#include <cuda_runtime.h>

#include <string>

constexpr int CELLS = 64, THREADS = 256;
constexpr double PI = 3.14159265358979323846, DT = 0.1, DX = 4 * PI / CELLS;

/** `densities` has three grids: a step reads one, deposits into the next, and clears the third. */
struct plasma {
    double *x, *v, *densities, *history;
    int particles;
};

static __device__ double wrapped(double x)
{
    x -= CELLS * floor(x / CELLS);
    return x < CELLS ? x : 0;
}

static __device__ void deposit(double *density, double x, double weight)
{
    int cell = int(x);
    atomicAdd(&density[cell], weight * (cell + 1 - x));
    atomicAdd(&density[(cell + 1) % CELLS], weight * (x - cell));
}

static __global__ void load(plasma p)
{
    int i = blockIdx.x * THREADS + threadIdx.x;
    if (i >= p.particles)
        return;
    double even = 2 * PI * (i + 0.5) / p.particles, phase = even;
    for (int k = 0; k < 8; k++)
        phase = even - 0.02 * sin(phase);
    p.x[i] = wrapped(phase * CELLS / (2 * PI));
    p.v[i] = normcdfinv(__brev(i) / 4294967296.0 + ldexp(0.5, __clz(p.particles - 1) - 32));
    deposit(p.densities, p.x[i], double(CELLS) / p.particles);
}

static __global__ void advance(plasma p, int step)
{
    __shared__ double before[CELLS], field[CELLS], density[CELLS];
    int cell = threadIdx.x;
    if (cell < CELLS) {
        before[cell] = p.densities[step % 3 * CELLS + cell];
        density[cell] = 0;
    }
    __syncthreads();
    if (cell < CELLS) {
        double sum = 0;
        for (int apart = 1; apart < CELLS; apart++)
            sum += (double(apart) / CELLS - 0.5) * before[(cell + CELLS - apart) % CELLS];
        field[cell] = sum * DX;
    }
    if (cell < CELLS && blockIdx.x == 0) {
        p.densities[(step + 2) % 3 * CELLS + cell] = 0;
        atomicAdd(&p.history[step], 2.0 / CELLS * field[cell] * sin(0.5 * DX * cell));
    }
    __syncthreads();
    double kick = step == 0 ? DT / 2 : DT, weight = double(CELLS) / p.particles;
    for (int i = blockIdx.x * THREADS + threadIdx.x; i < p.particles; i += gridDim.x * THREADS) {
        double x = p.x[i], v = p.v[i];
        int left = int(x);
        v -= kick * (field[left] * (left + 1 - x) + field[(left + 1) % CELLS] * (x - left));
        p.x[i] = x = wrapped(x + v * (DT / DX));
        p.v[i] = v;
        deposit(density, x, weight);
    }
    __syncthreads();
    if (cell < CELLS)
        atomicAdd(&p.densities[(step + 1) % 3 * CELLS + cell], density[cell]);
}

static cudaStream_t stream;
static cudaGraphExec_t all_steps;
static plasma state;
static int steps;

static void reset()
{
    cudaMemsetAsync(state.densities, 0, 3 * CELLS * sizeof(double), stream);
    cudaMemsetAsync(state.history, 0, steps * sizeof(double), stream);
    load<<<(state.particles - 1) / THREADS + 1, THREADS, 0, stream>>>(state);
}

static double last_mode()
{
    double mode = NAN;
    cudaMemcpy(&mode, state.history + steps - 1, sizeof mode, cudaMemcpyDeviceToHost);
    return mode;
}

static void measure_steps(ferry_context *ctx, int particles)
{
    state.particles = particles;
    cudaMalloc(&state.x, (2 * size_t(particles) + 3 * CELLS + steps) * sizeof(double));
    state.v = state.x + particles;
    state.densities = state.v + particles;
    state.history = state.densities + 3 * CELLS;
    int multiprocessors = 0, resident = 0;
    cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0);
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, advance, THREADS, 0);
    cudaGraph_t graph;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed);
    for (int step = 0; step < steps; step++)
        advance<<<min(resident * multiprocessors, (particles - 1) / (2 * THREADS) + 1), THREADS, 0, stream>>>(
            state, step);
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiateWithFlags(&all_steps, graph, 0);
    MEASURE(ctx, {std::to_string(particles).c_str(), [] { cudaGraphLaunch(all_steps, stream); }, 1, reset,
                  last_mode});
    cudaFree(state.x);
}

int main(int argc, char **argv)
{
    ferry_context *ctx;
    FERRY_CHECK(ferry_open(&ctx, "cuda"));
    stream = static_cast<cudaStream_t>(ferry_stream(ctx));
    steps = argc > 1 ? std::stoi(argv[1]) : 0;
    for (int i = 2; i < argc; i++)
        measure_steps(ctx, std::stoi(argv[i]));
    return cudaDeviceSynchronize() != cudaSuccess;
}
