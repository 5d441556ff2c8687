/* The table of streams, and the calls on a stream: work, waits, host functions and captures. */
#include "runtime/stream.h"

#include "runtime/host_function.h"

#include <search.h>

_Thread_local bool has_per_thread_default;

static void *streams;                    /* a tsearch tree by handle, under stream_lock */
static pthread_key_t thread_streams_key; /* of their handles, by device */

/* Each device has a legacy stream. */
static int compare_handles(const void *left, const void *right)
{
    const stream *a = left, *b = right;
    ORDER_BY((uintptr_t)a->handle, (uintptr_t)b->handle);
    return a->handle ? 0 : a->owner.device - b->owner.device;
}

static stream *known_stream(cudaStream_t handle)
{
    stream key = {.handle = handle, .owner.device = simulator_current_device()};
    stream **found = tfind(&key, &streams, compare_handles);
    return found ? *found : NULL;
}

static cudaError_t add_stream(stream **out, cudaStream_t handle, unsigned flags)
{
    ferry_context *ctx;
    CUDA_TRY(error_of(ferry_shared_context(&ctx, handle)));
    stream *added = known_stream(handle); /* a closed context of Ferry's may have had that address */
    CUDA_REQUIRE(added || (added = malloc(sizeof *added)), cudaErrorMemoryAllocation);
    *added = (stream){.handle = handle, .ctx = ctx, .owner = device_current_owner(), .flags = flags};
    added->capture.device = added->owner.device;
    added->capture.is_blocking = !(flags & cudaStreamNonBlocking);
    if (!tsearch(added, &streams, compare_handles)) {
        free(added);
        return keep_error(cudaErrorMemoryAllocation);
    }
    *out = added;
    return cudaSuccess;
}

static cudaError_t create_stream(stream **out, unsigned flags)
{
    void *handle;
    CUDA_TRY(error_of(simulator_stream_create(&handle, flags & cudaStreamNonBlocking)));
    return add_stream(out, handle, flags);
}

static bool remove_stream(cudaStream_t handle)
{
    LOCKED(&stream_lock);
    stream *gone = handle ? known_stream(handle) : NULL;
    if (!gone)
        return false;
    tdelete(gone, &streams, compare_handles);
    capture_leave(&gone->capture);
    free(gone);
    return true;
}

static bool destroy_stream(cudaStream_t handle)
{
    return remove_stream(handle) && simulator_stream_destroy(handle) == FERRY_OK;
}

static void destroy_thread_streams(void *handles)
{
    for (int device = 0; device < MAX_SIM_DEVICES; device++)
        (void)destroy_stream(((cudaStream_t *)handles)[device]);
    free(handles);
}

static void create_thread_streams_key(void)
{
    (void)pthread_key_create(&thread_streams_key, destroy_thread_streams);
}

static cudaError_t find_thread_stream(stream **out)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_thread_streams_key);
    cudaStream_t *handles = pthread_getspecific(thread_streams_key);
    if (!handles) {
        handles = calloc(MAX_SIM_DEVICES, sizeof(cudaStream_t));
        if (!handles || pthread_setspecific(thread_streams_key, handles) != 0) {
            free(handles);
            return keep_error(cudaErrorMemoryAllocation);
        }
    }
    cudaStream_t *own = &handles[simulator_current_device()];
    if (*own && (*out = known_stream(*own))) {
        (*out)->owner = device_current_owner();
        return cudaSuccess;
    }
    CUDA_TRY(create_stream(out, cudaStreamDefault));
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): create_stream sets it when it succeeds
    *own = (*out)->handle;
    return cudaSuccess;
}

/* Each device has its own default streams, which a reset leaves usable. A handle that is not known here may
 * be that of one of Ferry's contexts, from ferry_stream. */
static cudaError_t look_up(stream **out, cudaStream_t handle)
{
    // NOLINTBEGIN(performance-no-int-to-ptr): CUDA's constants
    if (handle == cudaStreamPerThread || (!handle && has_per_thread_default))
        return find_thread_stream(out);
    if (handle == cudaStreamLegacy)
        handle = NULL;
    // NOLINTEND(performance-no-int-to-ptr)
    if ((*out = known_stream(handle))) {
        CUDA_REQUIRE(!handle || device_owner_exists((*out)->owner), cudaErrorContextIsDestroyed);
        return cudaSuccess;
    }
    CUDA_REQUIRE(!handle || simulator_is_stream(handle), cudaErrorInvalidResourceHandle);
    return add_stream(out, handle, cudaStreamDefault);
}

static cudaError_t look_up_for_use(stream **out, cudaStream_t handle)
{
    CUDA_TRY(look_up(out, handle));
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): look_up sets it when it succeeds
    return (*out)->handle ? cudaSuccess : capture_check_legacy_stream();
}

cudaError_t stream_find(stream **out, cudaStream_t handle)
{
    CUDA_TRY(look_up_for_use(out, handle));
    CUDA_REQUIRE(capture_status(&(*out)->capture) != cudaStreamCaptureStatusInvalidated,
                 cudaErrorStreamCaptureInvalidated);
    return cudaSuccess;
}

cudaError_t stream_describe(stream *out, cudaStream_t handle)
{
    stream *found;
    CUDA_TRY(device_ready());
    LOCKED(&stream_lock);
    CUDA_TRY(stream_find(&found, handle));
    *out = *found;
    return cudaSuccess;
}

static cudaError_t find_uncaptured(stream **out, cudaStream_t handle)
{
    CUDA_TRY(look_up_for_use(out, handle));
    if (stream_is_captured(*out))
        return capture_invalidate(&(*out)->capture, cudaErrorStreamCaptureUnsupported);
    return cudaSuccess;
}

cudaError_t stream_context(ferry_context **out, cudaStream_t handle)
{
    stream *found;
    CUDA_TRY(device_ready());
    LOCKED(&stream_lock);
    CUDA_TRY(find_uncaptured(&found, handle));
    *out = found->ctx;
    return cudaSuccess;
}

/* `*out` is NULL if the work was captured. */
static cudaError_t capture_or_find(ferry_context **out, cudaStream_t handle, const work *item)
{
    stream *found;
    LOCKED(&stream_lock);
    CUDA_TRY(stream_find(&found, handle));
    CUDA_REQUIRE(item->type != cudaGraphNodeTypeKernel || found->owner.device == simulator_current_device(),
                 cudaErrorInvalidResourceHandle);
    *out = stream_is_captured(found) ? NULL : found->ctx;
    return *out ? cudaSuccess : capture_add_work(&found->capture, item);
}

static cudaError_t capture_or_run(cudaStream_t handle, const work *item)
{
    ferry_context *ctx;
    CUDA_TRY(device_ready());
    CUDA_TRY(capture_or_find(&ctx, handle, item));
    return ctx ? work_run(ctx, item) : cudaSuccess;
}

cudaError_t stream_submit(cudaStream_t handle, const work *item)
{
    const char *noun = "launch";
    if (item->type == cudaGraphNodeTypeMemcpy)
        noun = "copy";
    if (item->type == cudaGraphNodeTypeMemset)
        noun = "memset";
    return report_if_refused(capture_or_run(handle, item), noun, item->callers->frames[0]);
}

cudaError_t stream_check_synchronous(void)
{
    ferry_context *ctx;
    return has_per_thread_default ? stream_context(&ctx, NULL) : cudaSuccess;
}

cudaError_t stream_error_or(cudaStream_t handle, cudaError_t error)
{
    stream found;
    cudaError_t of_stream = stream_describe(&found, handle);
    return keep_error(of_stream == cudaErrorStreamCaptureInvalidated ? of_stream : error);
}

void stream_note_refused_launch(cudaStream_t handle)
{
    stream *found;
    if (device_ready() != cudaSuccess)
        return;
    LOCKED(&stream_lock);
    if (look_up(&found, handle) == cudaSuccess)
        (void)capture_invalidate(&found->capture, cudaSuccess);
}

cudaError_t device_wait(void)
{
    CUDA_TRY(device_ready());
    return error_of(simulator_synchronize(default_context(), WAIT_FOR_DEVICE));
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t *out, unsigned flags, int priority)
{
    stream *made;
    CUDA_TRY(device_ready());
    CUDA_REQUIRE(out && flags <= cudaStreamNonBlocking, cudaErrorInvalidValue);
    LOCKED(&stream_lock);
    CUDA_TRY(create_stream(&made, flags));
    if (priority < 0)
        made->priority = priority < GREATEST_PRIORITY ? GREATEST_PRIORITY : priority;
    *out = made->handle;
    return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *out, unsigned flags)
{
    return cudaStreamCreateWithPriority(out, flags, 0);
}

cudaError_t cudaStreamCreate(cudaStream_t *out)
{
    return cudaStreamCreateWithPriority(out, cudaStreamDefault, 0);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    CUDA_TRY(device_ready());
    CUDA_REQUIRE(destroy_stream(stream), cudaErrorInvalidResourceHandle);
    return error_of(FERRY_OK);
}

cudaError_t cudaStreamGetFlags(cudaStream_t handle, unsigned *flags)
{
    stream *found;
    CUDA_TRY(device_ready());
    CUDA_REQUIRE(flags, cudaErrorInvalidValue);
    LOCKED(&stream_lock);
    CUDA_TRY(find_uncaptured(&found, handle));
    *flags = found->flags;
    return cudaSuccess;
}

cudaError_t cudaStreamGetPriority(cudaStream_t handle, int *priority)
{
    stream found;
    CUDA_TRY(stream_describe(&found, handle));
    CUDA_REQUIRE(priority, cudaErrorInvalidValue);
    *priority = found.priority;
    return cudaSuccess;
}

cudaError_t stream_finish(cudaStream_t handle)
{
    ferry_context *ctx;
    CUDA_TRY(stream_context(&ctx, handle));
    return error_of(simulator_synchronize(ctx, WAIT_FOR_STREAM_UNCOUNTED));
}

static cudaError_t synchronize(cudaStream_t handle, __typeof__(simulator_synchronize) *wait)
{
    ferry_context *ctx;
    CUDA_TRY(stream_context(&ctx, handle));
    CUDA_TRY(capture_check_unsafe_call());
    return error_of(wait(ctx, WAIT_FOR_STREAM));
}

cudaError_t cudaStreamSynchronize(cudaStream_t handle)
{
    return synchronize(handle, simulator_synchronize_explicitly);
}

cudaError_t ferry_cuda_library_wait_(cudaStream_t handle)
{
    return synchronize(handle, simulator_synchronize);
}

/* A query runs the work, so that its answer does not depend on timing. Only work that waits for the host is
 * not ready, and that is no error for cudaGetLastError. */
cudaError_t context_query(ferry_context *ctx, bool is_for_time)
{
    bool has_run = false;
    CUDA_TRY(error_of(simulator_query(&has_run, ctx, is_for_time)));
    return has_run ? cudaSuccess : cudaErrorNotReady;
}

cudaError_t cudaStreamQuery(cudaStream_t handle)
{
    ferry_context *ctx;
    CUDA_TRY(stream_context(&ctx, handle));
    CUDA_TRY(capture_check_unsafe_call());
    simulator_note_poll();
    return context_query(ctx, false);
}

cudaError_t cudaLaunchHostFunc(cudaStream_t handle, cudaHostFn_t function, void *data)
{
    CUDA_REQUIRE(function, cudaErrorInvalidValue);
    return stream_submit(handle, &(work){.type = cudaGraphNodeTypeHost,
                                         .callers = simulator_callers(NULL),
                                         .host = {.fn = function, .userData = data}});
}

cudaError_t cudaStreamAddCallback(cudaStream_t handle, cudaStreamCallback_t function, void *data,
                                  unsigned flags)
{
    ferry_context *ctx;
    CUDA_REQUIRE(function && flags == 0, cudaErrorInvalidValue);
    CUDA_TRY(report_if_refused(stream_context(&ctx, handle), "launch", NULL));
    // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): stream_context sets it when it succeeds
    return host_function_queue(ctx, simulator_callers(NULL)->frames[0],
                               (host_call){.callback = function, .stream = handle, .data = data});
}

cudaError_t cudaStreamBeginCapture(cudaStream_t handle, enum cudaStreamCaptureMode mode)
{
    stream *found;
    CUDA_TRY(device_ready());
    LOCKED(&stream_lock);
    CUDA_TRY(look_up_for_use(&found, handle));
    CUDA_REQUIRE(found->handle, cudaErrorStreamCaptureUnsupported);
    return capture_begin(&found->capture, mode);
}

cudaError_t cudaStreamEndCapture(cudaStream_t handle, cudaGraph_t *out)
{
    stream *found;
    CUDA_TRY(device_ready());
    if (out)
        *out = NULL;
    LOCKED(&stream_lock);
    CUDA_TRY(look_up_for_use(&found, handle));
    return capture_end(out, &found->capture);
}

cudaError_t cudaStreamIsCapturing(cudaStream_t handle, enum cudaStreamCaptureStatus *status)
{
    stream *found;
    CUDA_TRY(device_ready());
    CUDA_REQUIRE(status, cudaErrorInvalidValue);
    LOCKED(&stream_lock);
    CUDA_TRY(look_up(&found, handle));
    CUDA_REQUIRE(found->handle || !capture_has_blocking_stream(), cudaErrorStreamCaptureImplicit);
    *status = capture_status(&found->capture);
    return cudaSuccess;
}
