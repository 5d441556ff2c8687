/* Time steps of different shapes, for mistakes.cu. Only their pattern of launches, copies and waits matters.
 */
#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <string>
#include <vector>

constexpr int BLOCK = 256;

__global__ void scale(double *x, int length)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < length)
        x[i] = 0.5 * x[i] + 1;
}

__global__ void smooth(double *to, const double *from, int length)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x + 1;
    if (i < length - 1)
        to[i] = 0.25 * (from[i - 1] + 2 * from[i] + from[i + 1]);
}

__global__ void add_squares(double *sum, const double *x, int length)
{
    double own = 0;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < length; i += gridDim.x * blockDim.x)
        own += x[i] * x[i];
    for (int lanes = 16; lanes > 0; lanes /= 2)
        own += __shfl_down_sync(~0U, own, lanes);
    if (threadIdx.x % 32 == 0)
        atomicAdd(sum, own);
}

static void work_on_host(int microseconds)
{
    auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(microseconds);
    while (std::chrono::steady_clock::now() < end)
        continue;
}

struct program {
    static constexpr int LENGTH = 1 << 24;
    cudaStream_t stream = nullptr;
    double *x, *y, *sum;

    program()
    {
        for (double **array : {&x, &y, &sum}) {
            cudaMalloc(array, LENGTH * sizeof(double));
            cudaMemset(*array, 0, LENGTH * sizeof(double));
        }
    }
    virtual ~program() = default;
    virtual void first_half() = 0;
    virtual void second_half()
    {
    }

    void scale_x(int length)
    {
        scale<<<length / BLOCK, BLOCK, 0, stream>>>(x, length);
    }
    void smooth_x(int length)
    {
        smooth<<<length / BLOCK, BLOCK, 0, stream>>>(y, x, length);
    }
};

struct one_long_kernel : program {
    void first_half() override
    {
        scale_x(LENGTH);
    }
};

struct three_stages : program {
    void first_half() override
    {
        smooth_x(1 << 22);
    }
    void second_half() override
    {
        scale_x(1 << 22);
        smooth_x(1 << 22);
    }
};

/* The host needs the long kernel's time to launch the short ones. */
struct boundary_kernels : program {
    void first_half() override
    {
        scale_x(1 << 23);
    }
    void second_half() override
    {
        for (int face = 0; face < 8; face++)
            smooth_x(1 << 10);
    }
};

struct launch_bound : program {
    void first_half() override
    {
        for (int i = 0; i < 5; i++)
            scale_x(1 << 12);
    }
    void second_half() override
    {
        first_half();
    }
};

/* Each iteration needs a norm on the host. */
struct iterative_solver : program {
    double norm;
    void first_half() override
    {
        smooth_x(1 << 22);
    }
    void second_half() override
    {
        scale_x(1 << 22);
        add_squares<<<256, BLOCK>>>(sum, y, 1 << 22);
        cudaMemcpy(&norm, sum, sizeof norm, cudaMemcpyDeviceToHost);
    }
};

struct overlapped_host_work : program {
    void first_half() override
    {
        scale_x(LENGTH);
    }
    void second_half() override
    {
        work_on_host(40);
    }
};

struct replayed_graph : program {
    cudaGraphExec_t step;
    replayed_graph()
    {
        cudaGraph_t graph;
        cudaStreamCreate(&stream);
        cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
        for (int i = 0; i < 6; i++)
            smooth_x(1 << 21);
        cudaStreamEndCapture(stream, &graph);
        cudaGraphInstantiate(&step, graph);
    }
    void first_half() override
    {
        cudaGraphLaunch(step, stream);
    }
};

/* The boundary's kernel runs beside the interior's, on a stream of its own. */
struct two_streams : program {
    cudaStream_t side;
    cudaEvent_t fork, join;
    two_streams()
    {
        cudaStreamCreate(&stream);
        cudaStreamCreate(&side);
        cudaEventCreateWithFlags(&fork, cudaEventDisableTiming);
        cudaEventCreateWithFlags(&join, cudaEventDisableTiming);
    }
    void first_half() override
    {
        cudaEventRecord(fork, stream);
        cudaStreamWaitEvent(side, fork);
        smooth_x(1 << 23);
        scale<<<64, BLOCK, 0, side>>>(sum, 64 * BLOCK);
        cudaEventRecord(join, side);
        cudaStreamWaitEvent(stream, join);
    }
    void second_half() override
    {
        scale_x(1 << 23);
    }
};

struct multigrid_cycle : program {
    void first_half() override
    {
        for (int length = 1 << 24; length >= 1 << 12; length /= 8)
            smooth_x(length);
    }
    void second_half() override
    {
        for (int length = 1 << 12; length <= 1 << 24; length *= 8)
            scale_x(length);
    }
};

/* It clears a grid, deposits onto it, and keeps a copy of the old field. */
struct particle_push : program {
    void first_half() override
    {
        cudaMemsetAsync(sum, 0, sizeof(double) << 20);
        add_squares<<<1024, BLOCK>>>(sum, x, 1 << 23);
    }
    void second_half() override
    {
        cudaMemcpyAsync(y, sum, sizeof(double) << 20, cudaMemcpyDeviceToDevice);
        scale_x(1 << 23);
    }
};

/* The host uploads new boundary values in each step, which it works out while the device runs. */
struct driven_boundary : program {
    double *values;
    driven_boundary()
    {
        cudaMallocHost(&values, 1 << 16);
    }
    void first_half() override
    {
        work_on_host(15);
        cudaMemcpyAsync(x, values, 1 << 16, cudaMemcpyHostToDevice);
        smooth_x(LENGTH);
    }
    void second_half() override
    {
        scale_x(1 << 22);
    }
};

/* The host stays at most one step ahead, by waiting for the step before. */
struct pipelined_steps : program {
    cudaEvent_t done[2];
    int step = 0;
    pipelined_steps()
    {
        for (cudaEvent_t &event : done)
            cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
    }
    void first_half() override
    {
        smooth_x(1 << 23);
    }
    void second_half() override
    {
        scale_x(1 << 23);
        cudaEventRecord(done[step++ % 2]);
        cudaEventSynchronize(done[step % 2]);
    }
};

#define PROGRAM(type)                                            \
    {                                                            \
#type, [] { return std::unique_ptr<program>(new type); } \
    }
static const std::map<std::string, std::unique_ptr<program> (*)()> programs = {
    PROGRAM(one_long_kernel), PROGRAM(three_stages),     PROGRAM(boundary_kernels),
    PROGRAM(launch_bound),    PROGRAM(iterative_solver), PROGRAM(overlapped_host_work),
    PROGRAM(replayed_graph),  PROGRAM(two_streams),      PROGRAM(multigrid_cycle),
    PROGRAM(particle_push),   PROGRAM(driven_boundary),  PROGRAM(pipelined_steps),
};
