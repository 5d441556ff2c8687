/* Outside a capture, the stream matters only to the checks for hazards: sim keeps freed memory from work that
 * may overtake its users. */
#include "runtime/stream_memory.h"

#include "runtime/stream.h"

/* Gives the number of the stream's capture, or 0, and its context. */
static cudaError_t find_capture(uint64_t *out, ferry_context **ctx, cudaStream_t handle)
{
    stream *found;
    CUDA_TRY(device_ready());
    LOCKED(&stream_lock);
    CUDA_TRY(stream_find(&found, handle));
    *out = stream_is_captured(found) ? found->capture.capture : 0;
    *ctx = found->ctx;
    return cudaSuccess;
}

cudaError_t stream_memory_check(cudaStream_t handle)
{
    uint64_t capture = 0;
    ferry_context *ctx;
    CUDA_TRY(find_capture(&capture, &ctx, handle));
    return capture ? cudaSuccess : capture_check_unsafe_call();
}

static cudaError_t add_node(cudaStream_t handle, enum cudaGraphNodeType type, graph_memory *memory)
{
    return stream_submit(handle, &(work){.type = type, .callers = simulator_callers(NULL), .memory = memory});
}

cudaError_t stream_memory_allocated(void *start, cudaStream_t handle)
{
    uint64_t capture = 0;
    ferry_context *ctx = NULL;
    if (!start || find_capture(&capture, &ctx, handle) != cudaSuccess)
        return cudaSuccess;
    if (!capture) {
        simulator_note_allocation(ctx, start);
        return cudaSuccess;
    }
    graph_memory *memory = graph_memory_adopt(start);
    CUDA_REQUIRE(memory, cudaErrorMemoryAllocation);
    cudaError_t error = add_node(handle, cudaGraphNodeTypeMemAlloc, memory);
    graph_memory_release(memory);
    return error;
}

static cudaError_t free_on(ferry_context *ctx, void *start)
{
    simulator_note_free(ctx, start);
    graph_memory *memory = graph_memory_find(start);
    if (!memory) {
        simulator_free(start);
        return cudaSuccess;
    }
    bool was_allocated = graph_memory_set_allocated(memory, false);
    graph_memory_release(memory);
    CUDA_REQUIRE(was_allocated, cudaErrorInvalidValue);
    return cudaSuccess;
}

cudaError_t stream_memory_free_now(void *start)
{
    return free_on(NULL, start);
}

/* A graph can free only what a graph has allocated. */
cudaError_t stream_memory_free(void *start, cudaStream_t handle)
{
    uint64_t capture = 0;
    ferry_context *ctx = NULL;
    CUDA_TRY(find_capture(&capture, &ctx, handle));
    if (!capture)
        return free_on(ctx, start);
    graph_memory *memory = graph_memory_find(start);
    CUDA_REQUIRE(memory, cudaErrorInvalidValue);
    cudaError_t error = graph_memory_free_in_capture(memory, capture)
                            ? add_node(handle, cudaGraphNodeTypeMemFree, memory)
                            : keep_error(cudaErrorInvalidValue);
    graph_memory_release(memory);
    return error;
}
