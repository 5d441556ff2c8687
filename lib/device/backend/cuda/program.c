/* Answering questions about a program's own pointers, streams and graphs. They go to the driver, not to the
 * module's CUDA runtime, which would open a context for some, and which shuts down before the program's last
 * destructors run. */
#include "device/backend/cuda/module.h"

#include "base/module.h"
#include "device/backend/program.h"

#include <cuda.h>
#include <stdlib.h>

/* Every driver that the module's runtime accepts has all of these. */
typedef struct {
    __typeof__(cuPointerGetAttributes) *PointerGetAttributes;
    __typeof__(cuStreamIsCapturing) *StreamIsCapturing;
    CUresult (*StreamGetCaptureInfo_v2)(CUstream, CUstreamCaptureStatus *, cuuint64_t *, CUgraph *,
                                        const CUgraphNode **, size_t *);
    __typeof__(cuGraphGetNodes) *GraphGetNodes;
    __typeof__(cuGraphNodeGetType) *GraphNodeGetType;
    __typeof__(cuGraphMemcpyNodeGetParams) *GraphMemcpyNodeGetParams;
    __typeof__(cuGraphChildGraphNodeGetGraph) *GraphChildGraphNodeGetGraph;
    __typeof__(cuGraphExecGetFlags) *GraphExecGetFlags;
} driver_queries;

static driver_queries found;

static void find_queries(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    FIND_SYMBOL(found, library, "cu", PointerGetAttributes);
    FIND_SYMBOL(found, library, "cu", StreamIsCapturing);
    FIND_SYMBOL(found, library, "cu", StreamGetCaptureInfo_v2);
    FIND_SYMBOL(found, library, "cu", GraphGetNodes);
    FIND_SYMBOL(found, library, "cu", GraphNodeGetType);
    FIND_SYMBOL(found, library, "cu", GraphMemcpyNodeGetParams);
    FIND_SYMBOL(found, library, "cu", GraphChildGraphNodeGetGraph);
    FIND_SYMBOL(found, library, "cu", GraphExecGetFlags);
}

static const driver_queries *ask(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_queries);
    return &found;
}

static memory_kind locate(const void *pointer)
{
    unsigned type = 0, is_managed = 0;
    CUpointer_attribute wanted[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED};
    void *answers[] = {&type, &is_managed};
    if (ask()->PointerGetAttributes(COUNT_OF(wanted), wanted, answers, (CUdeviceptr)pointer) !=
            CUDA_SUCCESS ||
        type == 0)
        return MEMORY_PAGEABLE;
    if (is_managed)
        return MEMORY_MANAGED;
    return type == CU_MEMORYTYPE_HOST ? MEMORY_PINNED : MEMORY_DEVICE;
}

static bool is_from_pool(const void *pointer)
{
    CUmemoryPool pool = NULL;
    CUpointer_attribute wanted = CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE;
    return ask()->PointerGetAttributes(1, &wanted, (void *[]){&pool}, (CUdeviceptr)pointer) == CUDA_SUCCESS &&
           pool;
}

static cudaStream_t stream_of(const ferry_cuda_call_ *call)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr): CUDA's constant
    return !call->stream && call->per_thread ? cudaStreamPerThread : call->stream;
}

/* The module is compiled for the legacy default stream. A blocking call has no stream to replace, so for a
 * per-thread program it becomes its asynchronous twin and a wait. */
static int own_runtime(const ferry_cuda_call_ *call)
{
    if (!call->per_thread || call->function == FERRY_CUDA_STREAM_DESTROY_)
        return ferry_cudart_call_(call);
    ferry_cuda_call_ twin = *call;
    twin.stream = stream_of(call);
    if (call->function == FERRY_CUDA_MEMCPY_)
        twin.function = FERRY_CUDA_MEMCPY_ASYNC_;
    if (call->function == FERRY_CUDA_MEMSET_)
        twin.function = FERRY_CUDA_MEMSET_ASYNC_;
    int error = ferry_cudart_call_(&twin);
    if (error != cudaSuccess || twin.function == call->function)
        return error;
    twin.function = FERRY_CUDA_STREAM_SYNCHRONIZE_;
    return ferry_cudart_call_(&twin);
}

/* The legacy default stream cannot capture. */
static bool is_captured(const ferry_cuda_call_ *call)
{
    CUstreamCaptureStatus status;
    return stream_of(call) && ask()->StreamIsCapturing(stream_of(call), &status) == CUDA_SUCCESS &&
           status != CU_STREAM_CAPTURE_STATUS_NONE;
}

/* The stream's next node would depend on the latest one alone. */
static const struct CUgraphNode_st *captured_node(const ferry_cuda_call_ *call)
{
    CUstreamCaptureStatus status;
    const CUgraphNode *latest;
    size_t count = 0;
    CUresult result = ask()->StreamGetCaptureInfo_v2(stream_of(call), &status, NULL, NULL, &latest, &count);
    return result == CUDA_SUCCESS && count == 1 ? latest[0] : NULL;
}

/* One side of a copy node. A CUDA array has no address. */
static memory_kind locate_side(const void **address, CUmemorytype type, const void *host, CUdeviceptr device)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the driver's addresses are integers
    *address = type == CU_MEMORYTYPE_ARRAY ? NULL : type == CU_MEMORYTYPE_HOST ? host : (const void *)device;
    return type == CU_MEMORYTYPE_ARRAY ? MEMORY_DEVICE : locate(*address);
}

static bool read_copy(graph_reader *reader, CUgraphNode node)
{
    CUDA_MEMCPY3D box;
    if (ask()->GraphMemcpyNodeGetParams(node, &box) != CUDA_SUCCESS)
        return false;
    program_copy copy = {.bytes = box.WidthInBytes * box.Height * box.Depth};
    copy.to_kind = locate_side(&copy.to, box.dstMemoryType, box.dstHost, box.dstDevice);
    copy.from_kind = locate_side(&copy.from, box.srcMemoryType, box.srcHost, box.srcDevice);
    reader->add_copy(reader, node, &copy);
    return true;
}

/* CU_GRAPH_NODE_TYPE_CONDITIONAL, which headers before CUDA 12.3 lack. */
enum { NODE_TYPE_CONDITIONAL = 13 };

// NOLINTNEXTLINE(misc-no-recursion): as deep as the program's child graphs
static bool read_nodes(graph_reader *reader, CUgraph graph)
{
    size_t count = 0;
    if (ask()->GraphGetNodes(graph, NULL, &count) != CUDA_SUCCESS)
        return false;
    if (count == 0)
        return true;
    CUgraphNode *nodes = calloc(count, sizeof(CUgraphNode));
    bool is_read = nodes && ask()->GraphGetNodes(graph, nodes, &count) == CUDA_SUCCESS;
    for (size_t i = 0; is_read && i < count; i++) {
        CUgraphNodeType type;
        CUgraph child;
        if (ask()->GraphNodeGetType(nodes[i], &type) != CUDA_SUCCESS)
            is_read = false;
        else if (type == CU_GRAPH_NODE_TYPE_MEMCPY)
            is_read = read_copy(reader, nodes[i]);
        else if (type == CU_GRAPH_NODE_TYPE_GRAPH)
            is_read = ask()->GraphChildGraphNodeGetGraph(nodes[i], &child) == CUDA_SUCCESS &&
                      read_nodes(reader, child);
        else if ((int)type == NODE_TYPE_CONDITIONAL)
            reader->unseen = "with a conditional node, whose body runs as often as the device decides";
    }
    free(nodes);
    return is_read;
}

static void read_graph(graph_reader *reader, CUgraphExec exec, CUgraph graph)
{
    cuuint64_t flags = 0;
    if (!read_nodes(reader, graph) || ask()->GraphExecGetFlags(exec, &flags) != CUDA_SUCCESS)
        reader->unseen = "whose nodes Ferry could not read";
    if (flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH)
        reader->unseen = "that kernels may launch too, out of the host's sight";
}

static bool node_may_copy(CUgraphNode node)
{
    CUgraphNodeType type;
    return ask()->GraphNodeGetType(node, &type) != CUDA_SUCCESS || type == CU_GRAPH_NODE_TYPE_MEMCPY ||
           type == CU_GRAPH_NODE_TYPE_GRAPH;
}

const program_ops cuda_program_ops = {.runtime = own_runtime,
                                      .locate = locate,
                                      .is_from_pool = is_from_pool,
                                      .is_captured = is_captured,
                                      .captured_node = captured_node,
                                      .read_graph = read_graph,
                                      .node_may_copy = node_may_copy};
