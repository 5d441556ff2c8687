/* The lock that lets several threads use one context through the calls on raw pointers. */
#ifndef DEVICE_MEMORY_SHARED_CONTEXT_H
#define DEVICE_MEMORY_SHARED_CONTEXT_H

#include "base/error.h"
#include "base/lock.h"

/** Guards the list of shared contexts, and a context's workspaces while ferry_memset launches on it. */
extern mutex shared_context_lock;

/** Close the shared contexts of a stream that the program is destroying. True if Ferry created the stream,
 * which is then destroyed too. */
bool shared_stream_forget(void *stream);

/** cudaStreamCreate and cudaStreamDestroy, for <ferry/cuda_compat.h> and libferry-cudart. The second gives
 * FERRY_ERR_ARGUMENT for a stream that the first did not create, after dropping its context. */
ferry_status shared_stream_create(void **stream, bool is_non_blocking) PRIVATE_EXPORT(shared_stream_create);
ferry_status shared_stream_destroy(void *stream) PRIVATE_EXPORT(shared_stream_destroy);

#endif
