/* CUDA programs that a watcher can miscount or disturb. tests/profile/observe/counts.c runs them as they are,
 * and with <ferry/cuda_compat.h>. Each prints what CUDA did. */
#include <cstdio>
#include <cstring>
#include <thread>

#ifdef FERRY_CUDA_COMPAT_H
#include <ferry/assertion.h>
#endif

static int *device, *host;
static cudaStream_t stream;

__global__ void fill(int *values, int value)
{
    values[threadIdx.x] = value;
}

__global__ void await_release(volatile int *flag)
{
    for (long long start = clock64(); !*flag && clock64() - start < 4000000000;)
        continue;
}

/* The kernel runs until the host releases it, so it is still running if the frees did not wait. */
static void free_pooled()
{
    void *blocks[10];
    for (void *&block : blocks)
        cudaMallocAsync(&block, 1024, stream);
    await_release<<<1, 1, 0, stream>>>(host);
    for (void *block : blocks)
        cudaFree(block);
    printf("waited: %d\n", cudaStreamQuery(stream) == cudaSuccess);
    *host = 1;
}

static void upload_during_capture()
{
    cudaStream_t loader;
    cudaGraph_t graph;
    int copied;
    cudaStreamCreateWithFlags(&loader, cudaStreamNonBlocking);
    fill<<<1, 1>>>(device, 0);
    auto upload = [&] {
#ifdef FERRY_CUDA_COMPAT_H
        ferry_context *ctx;
        copied = ferry_shared_context(&ctx, loader) || ferry_memcpy_async(device, host, 4096, ctx);
#else
        copied = cudaMemcpyAsync(device, host, 4096, cudaMemcpyHostToDevice, loader);
#endif
    };
    upload();
    cudaDeviceSynchronize();
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    fill<<<1, 1, 0, stream>>>(device, 0);
    upload();
    std::thread(upload).join();
    printf("copy %d, capture %d\n", copied, cudaStreamEndCapture(stream, &graph));
}

/* A kernel, and then downloads of `count` and of 10 times `count` values into host[0] and host[100]. */
static cudaGraph_t two_downloads(cudaGraphNode_t *first, int count)
{
    cudaGraph_t graph;
    cudaGraphNode_t nodes[3];
    size_t node_count = 3;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    fill<<<1, 100, 0, stream>>>(device, 1);
    cudaMemcpyAsync(host, device, count * sizeof(int), cudaMemcpyDeviceToHost, stream);
    cudaMemcpyAsync(host + 100, device, 10 * count * sizeof(int), cudaMemcpyDeviceToHost, stream);
    cudaStreamEndCapture(stream, &graph);
    cudaGraphGetNodes(graph, nodes, &node_count);
    *first = nodes[1];
    return graph;
}

/* The same two downloads, of which the later one may be created first. */
static cudaGraph_t two_added_downloads(cudaGraphNode_t *first, int count, bool is_reversed)
{
    cudaGraph_t graph;
    cudaGraphNode_t nodes[2];
    cudaGraphCreate(&graph, 0);
    for (int i = is_reversed, added = 0; added < 2; i = !i, added++)
        cudaGraphAddMemcpyNode1D(&nodes[i], graph, nullptr, 0, host + 100 * i, device,
                                 (i ? 10 : 1) * count * sizeof(int), cudaMemcpyDeviceToHost);
#if CUDART_VERSION >= 13000
    cudaGraphAddDependencies(graph, &nodes[0], &nodes[1], nullptr, 1);
#else
    cudaGraphAddDependencies(graph, &nodes[0], &nodes[1], 1);
#endif
    *first = nodes[0];
    return graph;
}

/* A letter for each edit of the first download: disable, enable, change, or update all. With "r" in front,
 * the updates come from a graph that was built in reverse. The graph is launched after each edit. */
static void edit_graph(const char *edits)
{
    bool is_reversed = *edits == 'r';
    cudaGraphNode_t first, other;
    cudaGraphExec_t exec;
    cudaGraphExecUpdateResultInfo result;
    int count = 1, bytes = 0;
    fill<<<1, 100, 0, stream>>>(device, 1);
    cudaGraphInstantiate(&exec,
                         is_reversed ? two_added_downloads(&first, 1, false) : two_downloads(&first, 1), 0);
    for (const char *edit = edits + is_reversed; *edit; edit++) {
        if (*edit == 'd' || *edit == 'e')
            cudaGraphNodeSetEnabled(exec, first, *edit == 'e');
        if (*edit == 'c')
            cudaGraphExecMemcpyNodeSetParams1D(exec, first, host, device, 77 * sizeof(int),
                                               cudaMemcpyDeviceToHost);
        count += *edit == 'u';
        if (*edit == 'u')
            cudaGraphExecUpdate(
                exec, is_reversed ? two_added_downloads(&other, count, true) : two_downloads(&other, count),
                &result);
        memset(host, 0, 4096);
        cudaGraphLaunch(exec, stream);
        cudaStreamSynchronize(stream);
        for (int i = 0; i < 1024; i++)
            bytes += host[i] * sizeof(int);
    }
    printf("%d bytes, error %d\n", bytes, cudaGetLastError());
}

static void be_refused(const char *how)
{
    void *huge;
    if (strcmp(how, "grid") == 0)
        fill<<<dim3(1, 70000), 1>>>(device, 0); /* grid */
    if (strcmp(how, "empty") == 0)
        fill<<<0, 1>>>(device, 0); /* empty */
    if (strcmp(how, "size") == 0)
        cudaMemcpy(host, device, 1 << 30, cudaMemcpyDeviceToHost); /* size */
    if (strcmp(how, "direction") == 0)
        cudaMemcpy(host, device, 4, (cudaMemcpyKind)9); /* direction */
    if (strcmp(how, "memset") == 0)
        cudaMemset(nullptr, 0, 4); /* memset */
    printf("%d %d\n", cudaMalloc(&huge, (size_t)1 << 50), cudaSetDevice(99));
    std::thread([] {
        fill<<<1, 1>>>(device, 0), cudaMemset(device, 0, 4);
    }).join(); /* it has no context yet */
}

/* The header counts neither of these calls. */
static void assert_no_transfers(const char *call)
{
#ifdef FERRY_CUDA_COMPAT_H
    ferry_context *ctx;
    FERRY_CHECK(ferry_shared_context(&ctx, nullptr));
    FERRY_ASSERT_NO_TRANSFERS(ctx);
#endif
    if (strcmp(call, "copy") == 0)
        cudaMemcpy2D(host, 8, device, 8, 4, 2, cudaMemcpyDeviceToHost);
    if (strcmp(call, "launch") == 0)
        fill<<<1, 1>>>(device, 0);
}

int main(int count, char **words)
{
    const char *name = count > 1 ? words[1] : "", *argument = count > 2 ? words[2] : "";
    cudaMalloc(&device, 4096);
    cudaMallocHost(&host, 4096);
    memset(host, 0, 4096);
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    if (strcmp(name, "free_pooled") == 0)
        free_pooled();
    if (strcmp(name, "capture") == 0)
        upload_during_capture();
    if (strcmp(name, "graph") == 0)
        edit_graph(argument);
    if (strcmp(name, "refused") == 0)
        be_refused(argument);
    if (strcmp(name, "assertion") == 0)
        assert_no_transfers(argument);
    return cudaDeviceSynchronize();
}
