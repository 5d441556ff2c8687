/* Starting kernels, one at a time or as a graph. */
#include "device/backend/cuda/module.h"

static ferry_status prepare_fft(size_t *workspace_bytes, backend_stream *stream, const kernel_call *call)
{
    if (cuda_has_fft_plan(workspace_bytes, &stream->queue, call))
        return FERRY_OK;
    ON_DEVICE(stream->device->ordinal);
    BETWEEN_CAPTURES(stream->device);
    const char *failure = cuda_add_fft_plan(workspace_bytes, &stream->queue, call);
    REQUIRE_OR(FERRY_ERR_UNAVAILABLE, !failure, "cannot use cuFFT: %s", failure);
    return FERRY_OK;
}

ferry_status cuda_prepare_launch(size_t *workspace_bytes, backend_stream *stream, const kernel_call *call)
{
    *workspace_bytes = 0;
    if (call->kernel == KERNEL_FFT)
        return prepare_fft(workspace_bytes, stream, call);
    if (call->kernel != KERNEL_SORT && call->kernel != KERNEL_DENSE)
        return FERRY_OK;
    ON_DEVICE(stream->device->ordinal);
    REQUIRE_OR(FERRY_ERR_UNAVAILABLE,
               CUDART_VERSION >= 12000 || call->kernel != KERNEL_SORT || call->sort.size.rows <= INT32_MAX,
               "sorting more than %d rows on a GPU needs a Ferry built with CUDA 12 or later", INT32_MAX);
    if (call->kernel == KERNEL_SORT)
        CUDA(cuda_sort_workspace, workspace_bytes, call);
    const char *missing =
        call->kernel == KERNEL_DENSE ? cuda_prepare_blas(workspace_bytes, &stream->queue) : NULL;
    REQUIRE_OR(FERRY_ERR_UNAVAILABLE, !missing, "cannot use cuBLAS: %s", missing);
    return FERRY_OK;
}

static ferry_status mark_time(backend_stream *stream, timestamp_slots places)
{
    stream->time_slots = places;
    CUDA(cuda_mark_time, &stream->queue);
    return FERRY_OK;
}

ferry_status launch_mark_start(backend_stream *stream, timestamps *times)
{
    if (!times)
        return FERRY_OK;
    return mark_time(stream, (timestamp_slots){.start = &times->start, .end = &times->end});
}

ferry_status launch_mark_end(backend_stream *stream, timestamps *times)
{
    return times ? mark_time(stream, (timestamp_slots){.end = &times->end}) : FERRY_OK;
}

static bool writes_timestamps(const kernel_call *call)
{
    return call->kernel != KERNEL_SORT && call->kernel != KERNEL_DENSE && call->kernel != KERNEL_FFT &&
           !calls_host_function(call);
}

ferry_status cuda_start_launch(backend_stream *stream, const kernel_call *call, timestamps *times)
{
#define ROW(id, name) [KERNEL_##id] = cuda_##name,
    static cudaError_t (*const kernels[])(const cuda_queue *, const kernel_call *) = {KERNELS(ROW)};
    ON_DEVICE(stream->device->ordinal);
    timestamps *marked = times && !writes_timestamps(call) ? times : NULL;
    TRY(launch_mark_start(stream, marked));
    stream->time_slots = (timestamp_slots){0};
    if (times && !marked)
        stream->time_slots = (timestamp_slots){.start = &times->start, .end = &times->end};
    cudaError_t error = kernels[call->kernel](&stream->queue, call);
    if (error != cudaSuccess)
        return cuda_failure(error, "the launch");
    if (stream->time_slots.start && !stream->time_slots.resumes) /* there was nothing to launch */
        return launch_mark_start(stream, times);
    return launch_mark_end(stream, marked);
}

static void stop_capturing(backend_stream *stream)
{
    (void)cudaStreamDestroy(stream->queue.stream);
    stream->queue.stream = stream->native;
    stream->queue.overlaps_launches = false;
    pthread_rwlock_unlock(&stream->device->capturing);
}

/* The capture is on a temporary stream, because the user's may be the legacy default stream, which CUDA
 * cannot capture. */
ferry_status launch_begin_graph(backend_stream *stream)
{
    ON_DEVICE(stream->device->ordinal);
    CUDA(cudaStreamCreateWithFlags, &stream->queue.stream, cudaStreamNonBlocking);
    stream->queue.overlaps_launches = stream->device->can_overlap_launches;
    pthread_rwlock_wrlock(&stream->device->capturing);
    cudaError_t error = cudaStreamBeginCapture(stream->queue.stream, cudaStreamCaptureModeRelaxed);
    if (error == cudaSuccess)
        return FERRY_OK;
    stop_capturing(stream);
    return cuda_failure(error, "cudaStreamBeginCapture");
}

ferry_status launch_end_graph(backend_graph **out, backend_stream *stream)
{
    ON_DEVICE(stream->device->ordinal);
    cudaGraph_t graph = NULL;
    cudaGraphExec_t ready = NULL;
    cudaError_t error = cudaStreamEndCapture(stream->queue.stream, &graph);
    stop_capturing(stream);
    if (error == cudaSuccess)
        error = cudaGraphInstantiateWithFlags(&ready, graph, 0);
    /* The first launch would otherwise upload the graph, inside the time loop. It still does if this fails.
     */
    if (error == cudaSuccess && cudaGraphUpload(ready, stream->native) != cudaSuccess)
        (void)cudaGetLastError();
    if (graph)
        (void)cudaGraphDestroy(graph);
    *out = (backend_graph *)ready;
    return error == cudaSuccess ? FERRY_OK : cuda_failure(error, "building the graph");
}

ferry_status launch_start_graph(backend_stream *stream, backend_graph *graph)
{
    ON_DEVICE(stream->device->ordinal);
    CUDA(cudaGraphLaunch, (cudaGraphExec_t)graph, stream->native);
    return FERRY_OK;
}

void launch_free_graph(backend_graph *graph)
{
    (void)cudaGraphExecDestroy((cudaGraphExec_t)graph);
}
