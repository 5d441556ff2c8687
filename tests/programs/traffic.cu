/* CUDA programs whose traffic makes no copy call: copies inside a graph, prefetches, and migrations on page
 * faults. tests/profile/observe/programs.c runs them. */
#include <cstdio>
#include <cstring>

constexpr size_t BYTES = 16 << 20;
constexpr int STEPS = 10;

__global__ void touch(char *bytes, size_t count)
{
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
        bytes[i]++;
}

static void replay_graph()
{
    char *host, *device;
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    cudaMallocHost(&host, 4096);
    cudaMalloc(&device, 4096);
    cudaStreamCreate(&stream);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    cudaMemcpyAsync(device, host, 4096, cudaMemcpyHostToDevice, stream);
    touch<<<1, 64, 0, stream>>>(device, 4096);
    cudaMemcpyAsync(host, device, 8, cudaMemcpyDeviceToHost, stream); /* planted */
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiateWithFlags(&exec, graph, 0);
    for (int step = 0; step < STEPS; step++)
        cudaGraphLaunch(exec, stream);
}

static void prefetch(char *managed, bool to_device)
{
#if CUDART_VERSION >= 13000
    cudaMemPrefetchAsync(managed, BYTES, {to_device ? cudaMemLocationTypeDevice : cudaMemLocationTypeHost, 0},
                         0, 0);
#else
    cudaMemPrefetchAsync(managed, BYTES, to_device ? 0 : cudaCpuDeviceId, 0);
#endif
}

static void move_managed(bool prefetches)
{
    char *managed;
    cudaMallocManaged(&managed, BYTES);
    memset(managed, 0, BYTES);
    for (int step = 0; step < STEPS; step++) {
        if (prefetches)
            prefetch(managed, true);
        touch<<<256, 256>>>(managed, BYTES);
        if (prefetches)
            prefetch(managed, false);
        cudaDeviceSynchronize();
        for (size_t i = 0; i < BYTES; i += 4096)
            managed[i]++;
    }
}

int main(int count, char **arguments)
{
    const char *mode = count > 1 ? arguments[1] : "";
    if (strcmp(mode, "graph") == 0)
        replay_graph();
    else if (strcmp(mode, "fault") == 0)
        touch<<<1, 1>>>(nullptr, 1);
    else
        move_managed(strcmp(mode, "prefetch") == 0);
    printf("%d\n", cudaDeviceSynchronize());
}
