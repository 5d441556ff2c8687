/* Events. Each is a context of its own that stands for the work before it on the stream that it was recorded
 * on. So a wait for it, by the host or by another stream, orders exactly what it would on a GPU. */
#include "runtime/handle.h"
#include "runtime/stream.h"

enum { EVENT_INTERPROCESS = 4, WAIT_EXTERNAL = 1 };

struct CUevent_st {
    ferry_context *ctx;
    device_owner owner;
    unsigned flags;
    /* Under stream_lock: */
    enum { NEVER_RECORDED, RECORDED, RECORDED_IN_CAPTURE } state;
    capture_point capture;
};

static bool are_valid_flags(unsigned flags)
{
    return flags <= (cudaEventBlockingSync | cudaEventDisableTiming | EVENT_INTERPROCESS) &&
           (!(flags & EVENT_INTERPROCESS) || (flags & cudaEventDisableTiming));
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *out, unsigned flags)
{
    ferry_context *ctx;
    CUDA_TRY(device_ready());
    CUDA_REQUIRE(out && are_valid_flags(flags), cudaErrorInvalidValue);
    CUDA_TRY(error_of(ferry_open(&ctx, "sim")));
    simulator_stream_set_non_blocking(ctx);
    if (!(*out = handle_allocate(HANDLE_EVENT, sizeof **out))) {
        ferry_close(ctx);
        return keep_error(cudaErrorMemoryAllocation);
    }
    **out = (struct CUevent_st){.ctx = ctx, .owner = device_current_owner(), .flags = flags};
    return cudaSuccess;
}

cudaError_t cudaEventCreate(cudaEvent_t *out)
{
    return cudaEventCreateWithFlags(out, cudaEventDefault);
}

static cudaError_t check_handle(cudaEvent_t event)
{
    CUDA_TRY(device_ready());
    CUDA_REQUIRE(handle_exists(HANDLE_EVENT, event), cudaErrorInvalidResourceHandle);
    return cudaSuccess;
}

static cudaError_t check_event(cudaEvent_t event)
{
    CUDA_TRY(check_handle(event));
    CUDA_REQUIRE(device_owner_exists(event->owner), cudaErrorContextIsDestroyed);
    return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event)
{
    CUDA_TRY(check_handle(event));
    bool was_reset = !device_owner_exists(event->owner);
    simulator_stream_detach(event->ctx);
    ferry_close(event->ctx);
    LOCKED(&stream_lock);
    capture_leave(&event->capture);
    handle_free(HANDLE_EVENT, event);
    CUDA_REQUIRE(!was_reset, cudaErrorDeviceUninitialized);
    return cudaSuccess;
}

/* `*out` is NULL if the stream is being captured. */
static cudaError_t capture_record(ferry_context **out, cudaEvent_t event, cudaStream_t handle)
{
    stream *on;
    LOCKED(&stream_lock);
    CUDA_TRY(stream_find(&on, handle));
    CUDA_REQUIRE(on->owner.device == event->owner.device, cudaErrorInvalidResourceHandle);
    *out = stream_is_captured(on) ? NULL : on->ctx;
    event->state = *out ? RECORDED : RECORDED_IN_CAPTURE;
    return *out ? cudaSuccess : capture_record_event(&event->capture, &on->capture);
}

/* An event's time is the host's, once sim has done the work before it. */
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t handle)
{
    ferry_context *ctx;
    CUDA_TRY(check_event(event));
    CUDA_TRY(capture_record(&ctx, event, handle));
    if (!ctx)
        return cudaSuccess;
    ferry_status status = simulator_event_record(event->ctx, ctx, !(event->flags & cudaEventDisableTiming));
    return status == FERRY_OK ? cudaSuccess : error_of(status);
}

/* An event of a capture that is over or invalidated is of no use until it is recorded again. */
static bool is_left_from_capture(cudaEvent_t event)
{
    return event->state == RECORDED_IN_CAPTURE &&
           capture_status(&event->capture) != cudaStreamCaptureStatusActive;
}

/* `*out` is NULL if the wait belongs to a capture. */
static cudaError_t capture_wait(ferry_context **out, cudaEvent_t event, cudaStream_t handle, unsigned flags)
{
    stream *on;
    LOCKED(&stream_lock);
    CUDA_TRY(stream_find(&on, handle));
    if (flags == WAIT_EXTERNAL && stream_is_captured(on))
        ferry_cuda_refuse_(NULL, 0, "graph nodes that wait for an event");
    CUDA_REQUIRE(flags != WAIT_EXTERNAL, cudaErrorIllegalState);
    if (is_left_from_capture(event))
        return capture_invalidate(&on->capture, cudaErrorInvalidValue);
    if (event->state == RECORDED && stream_is_captured(on))
        return capture_invalidate(&on->capture, cudaErrorStreamCaptureIsolation);
    *out = event->state == RECORDED ? on->ctx : NULL;
    if (event->state != RECORDED_IN_CAPTURE)
        return cudaSuccess;
    if (!on->handle)
        return capture_invalidate(&event->capture, cudaErrorStreamCaptureImplicit);
    return capture_wait_for_event(&on->capture, &event->capture);
}

cudaError_t cudaStreamWaitEvent(cudaStream_t handle, cudaEvent_t event, unsigned flags)
{
    ferry_context *ctx = NULL;
    CUDA_TRY(check_event(event));
    CUDA_REQUIRE(flags <= WAIT_EXTERNAL, cudaErrorInvalidValue);
    CUDA_TRY(capture_wait(&ctx, event, handle, flags));
    return ctx ? error_of(simulator_stream_wait_stream(ctx, event->ctx)) : cudaSuccess;
}

static cudaError_t check_not_captured(cudaEvent_t event)
{
    LOCKED(&stream_lock);
    CUDA_REQUIRE(!is_left_from_capture(event), cudaErrorInvalidValue);
    if (event->state == RECORDED_IN_CAPTURE)
        return capture_invalidate(&event->capture, cudaErrorCapturedEvent);
    return cudaSuccess;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event)
{
    CUDA_TRY(check_event(event));
    CUDA_TRY(check_not_captured(event));
    CUDA_TRY(capture_check_unsafe_call());
    return error_of(simulator_synchronize_explicitly(event->ctx, WAIT_FOR_STREAM));
}

/* CUDA answers this one in a host function too. */
cudaError_t cudaEventQuery(cudaEvent_t event)
{
    if (!is_in_host_function || !handle_exists(HANDLE_EVENT, event))
        CUDA_TRY(check_event(event));
    CUDA_TRY(check_not_captured(event));
    CUDA_TRY(capture_check_unsafe_call());
    simulator_note_poll();
    return context_query(event->ctx, false);
}

static cudaError_t check_has_time(cudaEvent_t event)
{
    CUDA_TRY(check_event(event));
    LOCKED(&stream_lock);
    CUDA_REQUIRE(!is_left_from_capture(event), cudaErrorInvalidValue);
    CUDA_REQUIRE(event->state != RECORDED_IN_CAPTURE, cudaErrorCapturedEvent);
    CUDA_REQUIRE(event->state == RECORDED && !(event->flags & cudaEventDisableTiming),
                 cudaErrorInvalidResourceHandle);
    return cudaSuccess;
}

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end)
{
    CUDA_REQUIRE(milliseconds, cudaErrorInvalidValue);
    CUDA_TRY(check_has_time(start));
    CUDA_TRY(check_has_time(end));
    CUDA_REQUIRE(start->owner.device == end->owner.device, cudaErrorInvalidResourceHandle);
    CUDA_TRY(context_query(start->ctx, true));
    CUDA_TRY(context_query(end->ctx, true));
    *milliseconds =
        (float)(1e-6 * (double)(int64_t)(simulator_event_ns(end->ctx) - simulator_event_ns(start->ctx)));
    return cudaSuccess;
}
