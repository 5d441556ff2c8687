/* A CUDA program that is built with and without <ferry/cuda_compat.h>, and each
 * case, named by its argument, must print the same both ways. The tests find lines by their comments. */
#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <memory>
#include <thread>

#define SHOW(...) printf("line %d: %d\n", __LINE__, (int)(__VA_ARGS__))

static int *device, *pinned;
static cudaStream_t stream;

__global__ void increment(int *value)
{
    ++*value;
}

__global__ void fail_assertion()
{
    assert(blockDim.x == 0);
}

/* Runs until the host sets flag[0], or for some seconds, and says which in flag[1]. */
__global__ void wait_for_host(volatile int *flag)
{
    for (long long start = clock64(); !flag[0] && clock64() - start < 4000000000LL;) {
    }
    flag[1] = flag[0];
}

template <class First, class Second> struct Pair {
    static constexpr size_t bytes = sizeof(First) + sizeof(Second);
    static int *&pointer()
    {
        return device;
    }
};

static void set_up()
{
    SHOW(cudaMalloc(&Pair<int, float>::pointer(), 8 * Pair<int, float>::bytes));
    SHOW(cudaMallocHost(&pinned, 8 * Pair<int, float>::bytes));
    SHOW(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    memset(pinned, 0, 64);
}

static cudaGraph_t capture_round_trip(cudaStream_t on)
{
    cudaGraph_t graph = nullptr;
    SHOW(cudaStreamBeginCapture(on, cudaStreamCaptureModeGlobal));
    SHOW(cudaMemcpyAsync(device, pinned, 4, cudaMemcpyHostToDevice, on)); /* captured upload */
    SHOW(cudaMemsetAsync(device + 2, 0, 4, on));
    increment<<<1, 1, 0, on>>>(device);
    SHOW(cudaMemcpyAsync(pinned, device, 4, cudaMemcpyDeviceToHost, on));    /* captured download */
    SHOW(cudaMemcpyAsync(pinned + 3, device + 2, 8, cudaMemcpyDefault, on)); /* captured interior */
    SHOW(cudaStreamEndCapture(on, &graph));
    return graph;
}

static void launch(cudaGraphExec_t exec, int times, cudaStream_t on)
{
    for (int i = 0; i < times; i++)
        SHOW(cudaGraphLaunch(exec, on)); /* the launch */
    SHOW(cudaStreamSynchronize(on));
    SHOW(*pinned);
}

static cudaGraphExec_t instantiate(cudaGraph_t graph)
{
    cudaGraphExec_t exec = nullptr;
    SHOW(cudaGraphInstantiate(&exec, graph, NULL, NULL, 0));
    return exec;
}

static void capture()
{
    set_up();
    cudaGraph_t graph = capture_round_trip(stream);
    cudaGraphExec_t exec = instantiate(graph);
    SHOW(cudaGraphDestroy(graph));
    launch(exec, 10, stream);
    SHOW(cudaGraphExecDestroy(exec));
}

/* Only a per-thread default stream can capture. */
static void default_stream()
{
    set_up();
    SHOW(cudaMemcpy(device, pinned, 4, cudaMemcpyHostToDevice)); /* default upload */
    launch(instantiate(capture_round_trip(0)), 3, 0);
}

/* 2 launches of a clone, 3 of a parent, and 4 after an update that makes the upload longer. */
static void derived_graphs()
{
    set_up();
    cudaGraph_t graph = capture_round_trip(stream), clone, parent, plain[2];
    cudaGraphNode_t node;
    SHOW(cudaGraphClone(&clone, graph));
    launch(instantiate(clone), 2, stream);
    SHOW(cudaGraphCreate(&parent, 0));
    SHOW(cudaGraphAddChildGraphNode(&node, parent, nullptr, 0, graph));
    launch(instantiate(parent), 3, stream);
    for (int i = 0; i < 2; i++) {
        SHOW(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        SHOW(cudaMemcpyAsync(device, pinned, 8 << i, cudaMemcpyHostToDevice, stream)); /* updated upload */
        SHOW(cudaStreamEndCapture(stream, &plain[i]));
    }
    cudaGraphExec_t exec = instantiate(plain[0]);
    cudaGraphExecUpdateResultInfo result;
    SHOW(cudaGraphExecUpdate(exec, plain[1], &result));
    launch(exec, 4, stream);
}

/* The header maps none of these calls. */
static void only_kernel()
{
    increment<<<1, 1>>>(nullptr);
}

static void conditional_graph()
{
    set_up();
    cudaGraph_t graph;
    cudaGraphNode_t node;
    SHOW(cudaGraphCreate(&graph, 0));
    cudaGraphNodeParams branch = {};
    branch.type = cudaGraphNodeTypeConditional;
    branch.conditional.type = cudaGraphCondTypeIf;
    branch.conditional.size = 1;
    SHOW(cudaGraphConditionalHandleCreate(&branch.conditional.handle, graph, 0, cudaGraphCondAssignDefault));
#if CUDART_VERSION >= 13000
    SHOW(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &branch));
#else
    SHOW(cudaGraphAddNode(&node, graph, nullptr, 0, &branch));
#endif
    launch(instantiate(graph), 1, stream);
}

static void errors()
{
    set_up();
    void *huge;
    SHOW(cudaMalloc(&huge, (size_t)1 << 50));
    SHOW(cudaPeekAtLastError());
    SHOW(cudaGetLastError());
    SHOW(cudaGetLastError());
    SHOW(cudaMemcpy(device, pinned, 4, (cudaMemcpyKind)9));
    SHOW(cudaMemcpy(device, nullptr, 4, cudaMemcpyHostToDevice));
    SHOW(cudaFree(device + 1));
    SHOW(cudaSetDevice(1000));
    puts(cudaGetErrorString(cudaErrorNotPermitted));
    fail_assertion<<<1, 1>>>();
    cudaError_t error = cudaDeviceSynchronize();
    printf("%d: %s\n", error, cudaGetErrorString(error));
    SHOW(cudaMemcpy(pinned, device, 4, cudaMemcpyDeviceToHost));
}

static void contexts()
{
    int count = 0, is_active = -1;
    unsigned flags;
    SHOW(cudaGetDeviceCount(&count));
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    SHOW(((int (*)(int, unsigned *, int *))dlsym(driver, "cuDevicePrimaryCtxGetState"))(0, &flags,
                                                                                        &is_active));
    printf("%d devices; active: %d\n", count, is_active);
}

/* Memory from a pool has no handle for other processes, and is not returned at once. */
static void memory()
{
    set_up();
    unsigned flags;
    SHOW(cudaStreamGetFlags(stream, &flags));
    SHOW(flags);
    void *large;
    cudaIpcMemHandle_t handle;
    cudaPointerAttributes attributes;
    SHOW(cudaMalloc(&large, 64 << 20));
    SHOW(cudaIpcGetMemHandle(&handle, large));
    size_t before, after, total;
    SHOW(cudaMemGetInfo(&before, &total));
    SHOW(cudaFree(large)); /* the free */
    SHOW(cudaMemGetInfo(&after, &total));
    SHOW(after > before);
    SHOW(cudaPointerGetAttributes(&attributes, large));
    SHOW(attributes.type);
    SHOW(cudaHostAlloc(&large, 64, cudaHostAllocWriteCombined));
    SHOW(cudaHostGetFlags(&flags, large));
    SHOW(flags);
    SHOW(cudaMemset(pinned, 1, 4));
}

/* None of these calls may wait for the kernel, which waits for the host. */
static void overlap()
{
    set_up();
    cudaStream_t other;
    int pageable = 1;
    SHOW(cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking));
    wait_for_host<<<1, 1, 0, stream>>>(pinned);
    SHOW(cudaMemcpyAsync(device, pinned + 2, 4, cudaMemcpyHostToDevice, other));
    SHOW(cudaStreamSynchronize(other));
    SHOW(cudaMemcpy(device, &pageable, 4, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpyAsync(device, &pageable, 4, cudaMemcpyHostToDevice, stream)); /* pageable upload */
    *(volatile int *)pinned = 1;
    SHOW(cudaDeviceSynchronize());
    printf("released by the host: %d\n", pinned[1]);
}

/* From a thread that has no context yet, and between this device and the last. */
static void devices()
{
    set_up();
    std::thread([] {
        SHOW(cudaMemcpy(pinned, device, 4, cudaMemcpyDefault)); /* thread's download */
    }).join();
    int count, *far;
    SHOW(cudaGetDeviceCount(&count));
    SHOW(cudaSetDevice(count - 1));
    SHOW(cudaMalloc(&far, 4));
    SHOW(cudaDeviceEnablePeerAccess(0, 0));
    SHOW(cudaMemcpy(far, device, 4, cudaMemcpyDeviceToDevice)); /* peer copy */
}

static void reset()
{
    set_up();
    cudaPointerAttributes attributes;
    SHOW(cudaDeviceReset());
    SHOW(cudaPointerGetAttributes(&attributes, device));
    SHOW(attributes.type);
    set_up();
    SHOW(cudaMemcpy(device, pinned, 4, cudaMemcpyHostToDevice)); /* upload after the reset */
}

static void wasteful()
{
    set_up();
    int values[4] = {1, 2, 3, 4};
    for (int i = 0; i < 5; i++)
        SHOW(cudaMemcpy(device, values, sizeof values, cudaMemcpyHostToDevice)); /* repeated upload */
}

static struct Global {
    void *memory;
    ~Global()
    {
        if (memory)
            SHOW(cudaFree(memory));
    }
} global;

static void destructors()
{
    SHOW(cudaMalloc(&global.memory, 8));
    SHOW(cudaMalloc(&device, 8));
    std::unique_ptr<int, decltype(&cudaFree)> owner(device, cudaFree);
}

/* The destructor makes the first call that the header maps. */
static void only_destructor()
{
    SHOW(cudaMallocManaged(&global.memory, 8));
}

int main(int argc, char **argv)
{
#define CASE(name)                            \
    if (argc == 2 && !strcmp(argv[1], #name)) \
    return name(), 0
    CASE(capture);
    CASE(default_stream);
    CASE(derived_graphs);
    CASE(conditional_graph);
    CASE(only_kernel);
    CASE(errors);
    CASE(contexts);
    CASE(memory);
    CASE(overlap);
    CASE(devices);
    CASE(reset);
    CASE(wasteful);
    CASE(destructors);
    CASE(only_destructor);
    return 2;
}
