/* The runtime: each form of copy, set and allocation, streams, events, graphs, and the codes of errors. */
#include "check.cuh"

#include <cstring>

enum { N = 64, BYTES = N * sizeof(int) };

__device__ int table[N];

__global__ void increment(int *values, int amount)
{
    values[threadIdx.x] += amount;
}

static const std::vector<int> numbers = tabulated<int>(N, [](int i) { return i; });

static bool holds_numbers_plus(const int *values, int amount)
{
    return std::vector<int>(values, values + N) == tabulated<int>(N, [=](int i) { return i + amount; });
}

static void linear_copies()
{
    int *pinned, *first, *second, *mapped, *variable, host[N], other[N];
    OK(cudaHostAlloc(&pinned, BYTES, cudaHostAllocMapped));
    OK(cudaMalloc(&first, BYTES));
    OK(cudaMallocAsync(&second, BYTES, 0));
    OK(cudaMemcpyAsync(first, numbers.data(), BYTES, cudaMemcpyDefault));
    OK(cudaMemcpy(second, first, BYTES, cudaMemcpyDeviceToDevice));
    OK(cudaMemcpyPeer(first, 0, second, 0, BYTES));
    OK(cudaMemcpyToSymbolAsync(table, first, BYTES, 0, cudaMemcpyDeviceToDevice));
    OK(cudaGetSymbolAddress((void **)&variable, table));
    OK(cudaMemcpy(pinned, variable, BYTES, cudaMemcpyDeviceToHost));
    OK(cudaHostGetDevicePointer(&mapped, pinned, 0));
    increment<<<1, N>>>(mapped, 3);
    OK(cudaMemcpy(host, pinned, BYTES, cudaMemcpyHostToHost));
    OK(cudaMemcpy(other, host, BYTES, cudaMemcpyHostToHost));
    OK(cudaMemcpy(first, host, 0, cudaMemcpyHostToDevice));
    CHECK(holds_numbers_plus(other, 3));
    OK(cudaHostRegister(host, BYTES, cudaHostRegisterDefault));
    OK(cudaMemsetAsync(first, 0xFF, BYTES));
    OK(cudaMemcpyAsync(host, first, BYTES, cudaMemcpyDeviceToHost));
    OK(cudaStreamSynchronize(0));
    CHECK(host[0] == -1 && host[N - 1] == -1);
    OK(cudaHostUnregister(host));
    OK(cudaFreeAsync(second, 0));
    OK(cudaFree(first));
    OK(cudaFree(NULL));
    OK(cudaFreeHost(pinned));
}

static void boxes()
{
    int *plane, back[N] = {0};
    size_t pitch, row = 8 * sizeof(int);
    OK(cudaMallocPitch(&plane, &pitch, row, 8));
    OK(cudaMemcpy2D(plane, pitch, numbers.data(), row, row, 8, cudaMemcpyHostToDevice));
    OK(cudaMemset2D(plane + 1, pitch, 0, sizeof(int), 8));
    OK(cudaMemcpy2DAsync(back, row, plane, pitch, row / 2, 8, cudaMemcpyDeviceToHost));
    CHECK(std::vector<int>(back, back + N) ==
          tabulated<int>(N, [](int i) { return i % 8 < 4 && i % 8 != 1 ? i : 0; }));
    cudaPitchedPtr cube;
    OK(cudaMalloc3D(&cube, make_cudaExtent(4 * sizeof(int), 4, 4)));
    OK(cudaMemset3D(cube, 0, make_cudaExtent(4 * sizeof(int), 4, 4)));
    cudaMemcpy3DParms up = {}, down = {};
    up.srcPtr = make_cudaPitchedPtr((void *)numbers.data(), 4 * sizeof(int), 4, 4);
    up.dstPtr = down.srcPtr = cube;
    up.srcPos = up.dstPos = make_cudaPos(sizeof(int), 1, 2);
    up.extent = make_cudaExtent(2 * sizeof(int), 3, 2);
    up.kind = down.kind = cudaMemcpyDefault;
    down.dstPtr = make_cudaPitchedPtr(back, 4 * sizeof(int), 4, 4);
    down.extent = make_cudaExtent(4 * sizeof(int), 4, 4);
    OK(cudaMemcpy3DAsync(&up));
    OK(cudaMemcpy3D(&down));
    CHECK(std::vector<int>(back, back + N) ==
          tabulated<int>(N, [](int i) { return i % 4 % 3 && i / 4 % 4 >= 1 && i >= 32 ? i : 0; }));
    printf("pitches %zu and %zu\n", pitch, cube.pitch);
    OK(cudaFree(plane));
    OK(cudaFree(cube.ptr));
}

static void add_a_thousand(void *values)
{
    for (int i = 0; i < N; i++)
        ((int *)values)[i] += 1000;
}

static void streams_and_events()
{
    device_array<int> values(numbers);
    int *pinned;
    float milliseconds = -1;
    cudaStream_t work, output;
    cudaEvent_t start, done;
    OK(cudaMallocHost(&pinned, BYTES));
    OK(cudaStreamCreate(&work));
    OK(cudaStreamCreateWithFlags(&output, cudaStreamNonBlocking));
    OK(cudaEventCreate(&start));
    OK(cudaEventCreate(&done));
    OK(cudaEventRecord(start, work));
    increment<<<1, N, 0, work>>>(values.data, 1);
    OK(cudaEventRecord(done, work));
    OK(cudaStreamWaitEvent(output, done));
    OK(cudaMemcpyAsync(pinned, values.data, BYTES, cudaMemcpyDeviceToHost, output));
    OK(cudaLaunchHostFunc(output, add_a_thousand, pinned));
    OK(cudaMemcpyAsync(values.data, pinned, BYTES, cudaMemcpyHostToDevice, output));
    OK(cudaEventRecord(done, output));
    while (cudaStreamQuery(output) == cudaErrorNotReady) {
    }
    OK(cudaEventSynchronize(done));
    OK(cudaEventElapsedTime(&milliseconds, start, done));
    CHECK(milliseconds > 0 && holds_numbers_plus(values.read().data(), 1001));
    OK(cudaEventDestroy(start));
    OK(cudaEventDestroy(done));
    OK(cudaStreamDestroy(work));
    OK(cudaStreamDestroy(output));
    OK(cudaFreeHost(pinned));
}

/* Only kernels and sets, since on a GPU Ferry does not count the copies inside a program's own graph. */
static void graphs()
{
    device_array<int> values(numbers), other(N);
    cudaStream_t origin, forked;
    cudaEvent_t event;
    cudaGraph_t captured, built;
    cudaGraphExec_t exec;
    OK(cudaStreamCreate(&origin));
    OK(cudaStreamCreate(&forked));
    OK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    OK(cudaStreamBeginCapture(origin, cudaStreamCaptureModeGlobal));
    increment<<<1, N, 0, origin>>>(values.data, 1);
    OK(cudaEventRecord(event, origin));
    OK(cudaStreamWaitEvent(forked, event));
    increment<<<1, N, 0, forked>>>(values.data, 10);
    OK(cudaEventRecord(event, forked));
    OK(cudaStreamWaitEvent(origin, event));
    OK(cudaStreamEndCapture(origin, &captured));
    int amount = 7;
    void *arguments[] = {&other.data, &amount};
    cudaKernelNodeParams kernel = {(void *)increment, dim3(1), dim3(N), 0, arguments};
    cudaMemsetParams set = {other.data, 0, 300, sizeof(int), N, 1};
    cudaGraphNode_t adds, sets, child;
    OK(cudaGraphCreate(&built, 0));
    OK(cudaGraphAddKernelNode(&adds, built, NULL, 0, &kernel));
    OK(cudaGraphAddMemsetNode(&sets, built, NULL, 0, &set));
    OK(cudaGraphAddChildGraphNode(&child, built, &adds, 1, captured));
#if CUDART_VERSION >= 13000
    OK(cudaGraphAddDependencies(built, &sets, &adds, NULL, 1));
#else
    OK(cudaGraphAddDependencies(built, &sets, &adds, 1));
#endif
    OK(cudaGraphInstantiate(&exec, built, 0));
    for (amount = 0; amount < 3; amount++) {
        OK(cudaGraphExecKernelNodeSetParams(exec, adds, &kernel));
        OK(cudaGraphLaunch(exec, origin));
    }
    CHECK(holds_numbers_plus(values.read().data(), 33) && other.read() == std::vector<int>(N, 302));
    OK(cudaGraphExecDestroy(exec));
    OK(cudaGraphDestroy(built));
    OK(cudaGraphDestroy(captured));
    OK(cudaEventDestroy(event));
}

#define SHOW(...) show(#__VA_ARGS__, (__VA_ARGS__))

static void show(const char *call, cudaError_t error)
{
    printf("%.60s: %d %s (%s), then %d\n", call, error, cudaGetErrorName(error), cudaGetErrorString(error),
           cudaGetLastError());
}

static void errors()
{
    device_array<int> values(N);
    int host[2 * N], *huge;
    float milliseconds;
    cudaPointerAttributes attributes;
    cudaEvent_t event;
    cudaStream_t stream;
    cudaGraph_t graph;
    OK(cudaEventCreate(&event));
    OK(cudaStreamCreate(&stream));
    SHOW(cudaSetDevice(77));
    SHOW(cudaMalloc(&huge, size_t(1) << 50));
    SHOW(cudaFree(host));
    SHOW(cudaFreeHost(values.data));
    SHOW(cudaMemcpy(host, values.data, 2 * BYTES, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpy(host, host + N, BYTES, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(host, values.data, BYTES, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(values.data, host, BYTES, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpy(values.data, host, BYTES, cudaMemcpyDeviceToDevice));
    SHOW(cudaMemcpy(host, values.data, BYTES, cudaMemcpyDeviceToDevice));
    SHOW(cudaMemcpy(values.data, values.data + 8, 8, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(values.data, values.data + 8, 8, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpy(values.data, NULL, BYTES, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(values.data, host, BYTES, cudaMemcpyKind(7)));
    SHOW(cudaMemcpy2D(values.data, 4, host, 8, 8, 2, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpyToSymbol(table, host, 2 * BYTES));
    SHOW(cudaMemcpyToSymbol(host, host, BYTES));
    SHOW(cudaMemset(host, 0, BYTES));
    SHOW(cudaHostUnregister(host));
    SHOW(cudaPointerGetAttributes(&attributes, host));
    SHOW(cudaEventElapsedTime(&milliseconds, event, event));
    SHOW(cudaStreamEndCapture(stream, &graph));
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    SHOW(cudaStreamSynchronize(stream));
    SHOW(cudaStreamEndCapture(stream, &graph));
    increment<<<1, 1, 1 << 20>>>(values.data, 0);
    SHOW(cudaPeekAtLastError());
    increment<<<1, 2048>>>(values.data, 0);
    CHECK(cudaGetLastError() != cudaSuccess); /* the code differs between releases of CUDA */
    OK(cudaEventDestroy(event));
}

/* With an argument, it makes no call that fails. */
int main(int count, char **)
{
    cudaDeviceProp properties;
    OK(cudaGetDeviceProperties(&properties, 0));
    CHECK(properties.warpSize == 32 && properties.maxThreadsPerBlock == 1024 &&
          properties.totalGlobalMem > 0);
    CASE("linear copies", linear_copies());
    CASE("boxes", boxes());
    CASE("streams and events", streams_and_events());
    CASE("graphs", graphs());
    if (count == 1)
        CASE("errors", errors());
    CASE("reset", OK(cudaDeviceReset()));
    return finish();
}
