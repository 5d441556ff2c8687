/* Streams. Each is a shared context of Ferry's, so Ferry's own calls can use it too. */
#ifndef RUNTIME_STREAM_H
#define RUNTIME_STREAM_H

#include "runtime/capture.h"

enum { GREATEST_PRIORITY = -5 };

typedef struct stream {
    cudaStream_t handle; /* NULL for the legacy stream */
    ferry_context *ctx;
    device_owner owner;
    unsigned flags;
    int priority;
    capture_point capture;
} stream;

/** Set during a call from a file that was built with --default-stream per-thread. */
extern _Thread_local bool has_per_thread_default;

/** For a call that can be captured. It fails if the stream's capture is invalidated, or if a capture forbids
 * the legacy stream. Under stream_lock, after device_ready. */
cudaError_t stream_find(stream **out, cudaStream_t handle);

static inline bool stream_is_captured(const stream *which)
{
    return capture_status(&which->capture) != cudaStreamCaptureStatusNone;
}

/** A copy of what stream_find gives, which stays valid without the lock. */
cudaError_t stream_describe(stream *out, cudaStream_t handle);

/** For a call that cannot be captured. If the stream is being captured, that capture is invalidated. */
cudaError_t stream_context(ferry_context **out, cudaStream_t handle);

/** Run the work, or add it to the stream's capture. */
cudaError_t stream_submit(cudaStream_t handle, const work *item);

/** For a copy or a set without a stream, which a capture of the thread's own default stream does not take. */
cudaError_t stream_check_synchronous(void);

/** The error of work with invalid arguments: CUDA names an invalidated capture first. */
cudaError_t stream_error_or(cudaStream_t handle, cudaError_t error);

/** A launch on the stream is refused, which invalidates its capture. */
void stream_note_refused_launch(cudaStream_t handle);

/** A wait that is in no ledger, and that no other stream's capture forbids. */
cudaError_t stream_finish(cudaStream_t handle);

/** What a query of a stream or an event gives. One for an event's time is no wait. */
cudaError_t context_query(ferry_context *ctx, bool is_for_time);

/** A counted wait for all of this thread's device. */
cudaError_t device_wait(void);

#endif
