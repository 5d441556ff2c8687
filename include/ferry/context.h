/* A context is a device and one ordered queue, used by one thread at a time. */
#ifndef FERRY_CONTEXT_H
#define FERRY_CONTEXT_H

#include <ferry/status.h>

typedef struct ferry_context ferry_context;

/** Open "host", "sim", "cuda", "cuda:N" or "auto". NULL reads FERRY_BACKEND, else means "auto", which
 *  takes CUDA where a device answers and the host otherwise. Naming "cuda" without one is an error.
 *  Without a number, the device is the thread's current one: 0, unless the program called cudaSetDevice. */
FERRY_API ferry_status ferry_open(ferry_context **out, const char *backend);

/** Open another queue on the parent's device and memory pool. An operation runs on its output's queue,
 *  after the work that writes its inputs and before any later work that overwrites or frees them. */
FERRY_API ferry_status ferry_open_stream(ferry_context **out, ferry_context *parent);

/** Give up the handle; NULL is allowed. Arrays keep their context alive. When the last array is released, the
 * queue is run to its end. */
FERRY_API void ferry_close(ferry_context *ctx);

/** "host", "sim" or "cuda". */
FERRY_API const char *ferry_backend_name(const ferry_context *ctx);

/** The N of "cuda:N"; 0 on the other backends. */
FERRY_API int ferry_device_number(const ferry_context *ctx);

/** Wait for this queue, and return the first error that its work met since the last wait.
 *  One FERRY_WAIT entry, except on the host backend. */
#define ferry_sync(...) ferry_sync_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_sync_at(ferry_site site, ferry_context *ctx);

/** Like ferry_sync, but wait for every stream of the context's device, including the program's streams. */
#define ferry_sync_device(...) ferry_sync_device_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_sync_device_at(ferry_site site, ferry_context *ctx);

/** What Ferry has taken of a device's memory, over all its contexts, workspaces included. */
typedef struct {
    size_t size; /**< set to sizeof(ferry_memory_usage) before the call */
    uint64_t bytes;
    uint64_t peak_bytes;
    uint64_t allocations; /**< so far; a steady step adds none */
} ferry_memory_usage;

/** The figures of the context's device, as of the calls made so far. It does not wait. */
FERRY_API ferry_status ferry_get_memory_usage(ferry_memory_usage *out, const ferry_context *ctx);

#endif
