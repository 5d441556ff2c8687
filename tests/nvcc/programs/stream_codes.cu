/* The codes that streams, events, captures and graphs give when they are misused, and at the edges of their
 * use. */
#include <cstdio>
#include <thread>

#define SHOW(...) printf("  %s: %d\n", #__VA_ARGS__, int((__VA_ARGS__)))

#if CUDART_VERSION >= 13000
#define add_edge(graph, from, to) cudaGraphAddDependencies(graph, &from, &to, nullptr, 1)
#else
#define add_edge(graph, from, to) cudaGraphAddDependencies(graph, &from, &to, 1)
#endif

__global__ void add_one(int *value)
{
    ++*value;
}

__global__ void add_ten(int *value)
{
    *value += 10;
}

__global__ void trap()
{
    __trap();
}

/* Each case has new streams, which do not block, and new events. */
static cudaStream_t s, t, u;
static cudaEvent_t e, f;
static cudaGraph_t graph, second;
static cudaGraphExec_t exec, second_exec;
static cudaGraphNode_t a, b, c;
static int *device, *pinned, *taken, number;
static float milliseconds;

static cudaError_t begin(cudaStream_t stream, cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal)
{
    return cudaStreamBeginCapture(stream, mode);
}

static cudaError_t end(cudaStream_t stream)
{
    return cudaStreamEndCapture(stream, &graph);
}

static cudaError_t launch(cudaStream_t stream)
{
    cudaGetLastError();
    add_one<<<1, 1, 0, stream>>>(device);
    return cudaGetLastError();
}

static cudaError_t follow(cudaStream_t stream, cudaStream_t other)
{
    cudaError_t code = cudaEventRecord(e, other);
    return code ? code : cudaStreamWaitEvent(stream, e);
}

static int status(cudaStream_t stream)
{
    cudaStreamCaptureStatus found;
    cudaError_t code = cudaStreamIsCapturing(stream, &found);
    return code ? int(code) : int(found);
}

static int value_at(const int *pointer)
{
    int value = -1;
    cudaDeviceSynchronize();
    cudaMemcpy(&value, pointer, sizeof value, cudaMemcpyDeviceToHost);
    return value;
}

#define CAPTURED(...) \
    (                 \
        begin(s), [] { __VA_ARGS__; }(), end(s), graph)

static void streams()
{
    SHOW(cudaStreamCreate(nullptr));
    SHOW(cudaStreamCreateWithFlags(&u, 2));
    SHOW(cudaStreamDestroy(nullptr));
    SHOW(cudaStreamDestroy(cudaStreamLegacy));
    SHOW(cudaStreamDestroy(cudaStreamPerThread));
    SHOW(cudaStreamGetFlags(s, nullptr));
    SHOW(cudaStreamIsCapturing(s, nullptr));
    SHOW(cudaLaunchHostFunc(s, nullptr, nullptr));
    SHOW(cudaStreamAddCallback(s, nullptr, nullptr, 0));
    SHOW(begin(s, cudaStreamCaptureMode(3)));
}

static void events()
{
    for (unsigned flags = 0; flags <= 8; flags++)
        printf("  flags %u: %d\n", flags, cudaEventCreateWithFlags(&f, flags));
    SHOW(cudaEventDestroy(nullptr));
    SHOW(cudaEventRecord(nullptr));
    SHOW(cudaEventQuery(nullptr));
    SHOW(cudaEventSynchronize(nullptr));
    SHOW(cudaStreamWaitEvent(s, nullptr));
    SHOW(cudaStreamWaitEvent(s, e, 1));
    SHOW(cudaStreamWaitEvent(s, e, 2));
    SHOW(cudaEventElapsedTime(&milliseconds, e, e));
    cudaEventRecord(e), cudaEventRecord(f), cudaDeviceSynchronize();
    SHOW(cudaEventElapsedTime(&milliseconds, e, e));
    SHOW(cudaEventElapsedTime(nullptr, e, e));
    SHOW(cudaEventElapsedTime(&milliseconds, nullptr, e));
    SHOW(cudaEventElapsedTime(&milliseconds, e, f));
}

static void ends_of_captures()
{
    SHOW(begin(s), cudaStreamEndCapture(s, nullptr));
    SHOW(status(s));
    SHOW(begin(s), follow(t, s), launch(t), end(s));
    SHOW(graph == nullptr);
    SHOW(status(t));
    SHOW(begin(s), launch(s), follow(t, s), end(s));
    SHOW(begin(s), follow(t, s), launch(t), end(t));
    SHOW(follow(s, t));
    SHOW(end(s));
    SHOW(begin(s), follow(t, s), begin(t));
    SHOW(launch(t), follow(s, t), cudaStreamDestroy(t));
    SHOW(end(s));
    SHOW(begin(s), follow(u, s), cudaStreamDestroy(s));
    SHOW(status(u));
    SHOW(cudaDeviceSynchronize());
}

static void several_captures()
{
    SHOW(begin(s), begin(t), launch(s), launch(t), follow(s, t));
    SHOW(end(s));
    SHOW(end(t));
    begin(s, cudaStreamCaptureModeRelaxed), begin(t), begin(u, cudaStreamCaptureModeThreadLocal);
    std::thread([] { SHOW(cudaMalloc(&taken, 4)); }).join();
    SHOW(100 * status(s) + 10 * status(t) + status(u));
    SHOW(cudaMalloc(&taken, 4));
    SHOW(100 * status(s) + 10 * status(t) + status(u));
    end(s), end(t), end(u);
    cudaStreamCreate(&t);
    SHOW(begin(s), status(nullptr));
    SHOW(follow(t, s), status(nullptr));
    SHOW(launch(nullptr));
    SHOW(end(s));
    SHOW(begin(cudaStreamPerThread), status(nullptr));
    SHOW(end(cudaStreamPerThread));
}

static void events_of_an_ended_capture()
{
    cudaEventRecord(e, s);
    CAPTURED(launch(s), cudaEventRecord(e, s));
    SHOW(cudaEventQuery(e));
    SHOW(cudaEventSynchronize(e));
    SHOW(cudaEventElapsedTime(&milliseconds, e, e));
    SHOW(cudaStreamWaitEvent(t, e));
    SHOW(begin(s), cudaStreamWaitEvent(s, e));
    SHOW(end(s));
    SHOW(cudaEventRecord(e, s), cudaEventSynchronize(e));
    SHOW(begin(s), launch(s), cudaEventRecord(e, s), cudaEventDestroy(e), end(s));
}

static void memory_that_a_graph_frees()
{
    begin(s), cudaMallocAsync(&taken, 4, s), cudaMemsetAsync(taken, 0, 4, s);
    add_ten<<<1, 1, 0, s>>>(taken);
    cudaMemcpyAsync(device, taken, 4, cudaMemcpyDefault, s);
    SHOW(cudaFreeAsync(taken, s));
    SHOW(cudaFreeAsync(taken, s));
    SHOW(end(s));
    cudaGraphNode_t nodes[8];
    size_t count = 8;
    cudaGraphGetNodes(graph, nodes, &count);
    for (size_t i = 0; i < count; i++) {
        cudaGraphNodeType type;
        SHOW(cudaGraphNodeGetType(nodes[i], &type), type);
    }
    SHOW(cudaGraphClone(&second, graph));
    SHOW(cudaGraphCreate(&second, 0), cudaGraphAddChildGraphNode(&a, second, nullptr, 0, graph));
    SHOW(cudaGraphInstantiate(&exec, graph, 0));
    SHOW(cudaGraphInstantiate(&second_exec, graph, 0));
    SHOW(cudaGraphLaunch(exec, s), cudaGraphLaunch(exec, s));
    SHOW(value_at(device));
    SHOW(cudaFree(taken));
    SHOW(cudaGraphExecDestroy(exec), cudaGraphInstantiate(&exec, graph, 0));
}

static void memory_that_a_graph_leaves()
{
    cudaGraphInstantiate(&exec, CAPTURED(cudaMallocAsync(&taken, 4, s), cudaMemsetAsync(taken, 1, 4, s)), 0);
    SHOW(cudaFree(taken));
    SHOW(cudaGraphLaunch(exec, s));
    SHOW(cudaGraphLaunch(exec, s));
    SHOW(cudaFreeAsync(taken, s), cudaGraphLaunch(exec, s));
    SHOW(cudaGraphExecDestroy(exec), cudaGraphDestroy(graph), value_at(taken));
    SHOW(cudaFree(taken));
    cudaGraphInstantiate(&exec, CAPTURED(cudaMallocAsync(&taken, 4, s)),
                         cudaGraphInstantiateFlagAutoFreeOnLaunch);
    unsigned long long flags = 0;
    SHOW(cudaGraphExecGetFlags(exec, &flags), flags);
    SHOW(cudaGraphLaunch(exec, s), cudaGraphLaunch(exec, s));
    cudaGraphInstantiate(&second_exec, CAPTURED(cudaFreeAsync(taken, s)), 0);
    SHOW(cudaGraphLaunch(second_exec, s));
    SHOW(cudaGraphLaunch(second_exec, s));
}

static void graphs()
{
    size_t none = 0;
    SHOW(cudaGraphCreate(&graph, 1));
    SHOW(cudaGraphDestroy(nullptr));
    SHOW(cudaGraphExecDestroy(nullptr));
    SHOW(cudaGraphLaunch(nullptr, s));
    SHOW(cudaGraphUpload(nullptr, s));
    SHOW(cudaGraphClone(&graph, nullptr));
    cudaGraphCreate(&graph, 0), cudaGraphCreate(&second, 0);
    for (unsigned flags : {1, 2, 8, 16})
        printf("  flags %u: %d\n", flags, cudaGraphInstantiate(&exec, graph, flags));
    SHOW(cudaGraphGetNodes(graph, &a, &none));
    SHOW(cudaGraphAddEmptyNode(nullptr, graph, nullptr, 0));
    SHOW(cudaGraphAddEmptyNode(&a, graph, nullptr, 1));
    SHOW(cudaGraphAddChildGraphNode(&a, graph, nullptr, 0, nullptr));
    SHOW(cudaGraphAddMemcpyNode1D(&a, graph, nullptr, 0, device, pinned, 0, cudaMemcpyDefault));
    cudaMemsetParams empty = {device, 0, 0, 4, 0, 1};
    SHOW(cudaGraphAddMemsetNode(&a, graph, nullptr, 0, &empty));
    cudaGraphAddEmptyNode(&a, graph, nullptr, 0), cudaGraphAddEmptyNode(&b, graph, &a, 1);
    cudaGraphNode_t twice[] = {a, a};
    SHOW(cudaGraphAddEmptyNode(&c, graph, twice, 2));
    SHOW(cudaGraphAddEmptyNode(&c, second, &a, 1));
    SHOW(add_edge(graph, a, b));
    SHOW(add_edge(graph, a, a));
    SHOW(add_edge(graph, b, a));
    SHOW(cudaGraphInstantiate(&exec, graph, 0));
}

static void update(const char *name, cudaGraph_t old, cudaGraph_t wanted)
{
    cudaGraphExecUpdateResultInfo info = {};
    cudaGraphInstantiate(&exec, old, 0);
    cudaError_t code = cudaGraphExecUpdate(exec, wanted, &info);
    cudaMemsetAsync(device, 0, 64, s), cudaGraphLaunch(exec, s);
    printf("  %s: %d, result %d, node %d, value %d\n", name, code, info.result, !!info.errorNode,
           value_at(device));
}

static void updates()
{
    cudaGraph_t one = CAPTURED(launch(s)), two = CAPTURED(launch(s), launch(s));
    cudaGraph_t set = CAPTURED(cudaMemsetAsync(device, 1, 1, s));
    cudaGraph_t plane = CAPTURED(cudaMemset2DAsync(device, 8, 1, 4, 2, s));
    cudaGraph_t copy = CAPTURED(cudaMemcpy2DAsync(pinned, 8, device, 8, 4, 2, cudaMemcpyDefault, s));
    update("another kernel", one, CAPTURED(add_ten<<<1, 1, 0, s>>>(device)));
    update("more nodes", one, two);
    update("another type", one, set);
    update("other edges", two, CAPTURED(follow(t, s), launch(s), launch(t), follow(s, t)));
    update("a longer set", set, CAPTURED(cudaMemsetAsync(device, 1, 2, s)));
    update("a set of more rows", plane, CAPTURED(cudaMemset2DAsync(device, 8, 2, 4, 3, s)));
    update("a set of longer rows", plane, CAPTURED(cudaMemset2DAsync(device, 8, 2, 6, 2, s)));
    update("a copy of more rows", copy,
           CAPTURED(cudaMemcpy2DAsync(pinned, 8, device, 8, 4, 3, cudaMemcpyDefault, s)));
    SHOW(cudaGraphExecUpdate(exec, copy, nullptr));
}

static void calls_from_a_host_function()
{
    cudaGraphInstantiate(&exec, CAPTURED(launch(s)), 0);
    cudaEventRecord(e, t), cudaDeviceSynchronize();
    cudaHostFn_t function = [](void *) {
        cudaDeviceProp properties;
        SHOW(cudaGetLastError());
        SHOW(cudaGetDeviceCount(&number));
        SHOW(cudaGetDeviceProperties(&properties, 0));
        SHOW(cudaEventQuery(e));
        SHOW(cudaGetDevice(&number));
        SHOW(cudaSetDevice(0));
        SHOW(cudaDeviceGetAttribute(&number, cudaDevAttrWarpSize, 0));
        SHOW(cudaMalloc(&taken, 4));
        SHOW(cudaGetLastError());
        SHOW(cudaFree(device));
        SHOW(launch(t));
        SHOW(cudaMemcpyAsync(device, pinned, 4, cudaMemcpyDefault, t));
        SHOW(cudaStreamQuery(t));
        SHOW(cudaStreamSynchronize(s));
        SHOW(cudaStreamDestroy(t));
        SHOW(cudaEventRecord(f, t));
        SHOW(cudaEventDestroy(e));
        SHOW(cudaGraphCreate(&second, 0));
        SHOW(cudaGraphDestroy(graph));
        SHOW(cudaGraphExecDestroy(exec));
        SHOW(cudaDeviceSynchronize());
    };
    cudaLaunchHostFunc(s, function, nullptr);
    cudaDeviceSynchronize();
    SHOW(cudaGetLastError());
}

static void after_a_failed_kernel()
{
    static volatile int may_go_on, told;
    cudaLaunchHostFunc(
        s,
        [](void *) {
            while (!may_go_on)
                std::this_thread::yield();
        },
        nullptr);
    trap<<<1, 1, 0, s>>>();
    cudaLaunchHostFunc(
        s, [](void *) { puts("  the host function ran"); }, nullptr);
    cudaStreamAddCallback(
        s, [](cudaStream_t, cudaError_t code, void *) { told = code; }, nullptr, 0);
    may_go_on = 1;
    SHOW(cudaStreamSynchronize(s));
    for (int i = 0; i < 2000 && !told; i++)
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    SHOW(told);
    SHOW(cudaEventDestroy(e));
    SHOW(cudaStreamDestroy(t));
    SHOW(cudaGraphCreate(&graph, 0));
}

static void run(const char *name, void (*body)())
{
    puts(name);
    for (cudaStream_t *each : {&s, &t, &u})
        cudaStreamCreateWithFlags(each, cudaStreamNonBlocking);
    cudaEventCreate(&e), cudaEventCreate(&f);
    cudaDeviceSynchronize(), cudaGetLastError();
    body();
    fflush(stdout);
}

#define RUN(body) run(#body, body)

int main()
{
    cudaFuncAttributes attributes;
    cudaMalloc(&device, 64), cudaMallocHost(&pinned, 64);
    /* CUDA loads a kernel at its first use, and waits for the device to do that. */
    launch(0), cudaFuncGetAttributes(&attributes, add_ten), cudaFuncGetAttributes(&attributes, trap);
    RUN(streams);
    RUN(events);
    RUN(ends_of_captures);
    RUN(several_captures);
    RUN(events_of_an_ended_capture);
    RUN(memory_that_a_graph_frees);
    RUN(memory_that_a_graph_leaves);
    RUN(graphs);
    RUN(updates);
    RUN(calls_from_a_host_function);
    RUN(after_a_failed_kernel);
}
