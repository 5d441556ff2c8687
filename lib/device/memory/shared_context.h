/* The lock that lets several threads use one context through the calls on raw pointers. */
#ifndef DEVICE_MEMORY_SHARED_CONTEXT_H
#define DEVICE_MEMORY_SHARED_CONTEXT_H

#include "base/lock.h"

#include <ferry/context.h>

/** Guards the list of shared contexts, and a context's workspaces while ferry_memset launches on it. */
extern mutex shared_context_lock;

/** Close the shared contexts of a stream that the program is destroying. True if Ferry created the stream,
 * which is then destroyed too. */
bool shared_stream_forget(void *stream);

/** Create a stream on the current device, and give its shared context. */
ferry_status shared_stream_create(ferry_context **out);

#endif
