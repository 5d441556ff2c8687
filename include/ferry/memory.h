/* Raw pointers and streams, for programs that already contain CUDA code. The calls that move or set memory
 * are checked and recorded as those on arrays are, on every backend, and several threads may make them on one
 * context. docs/arrays/existing-cuda.md has the rules in full. */
#ifndef FERRY_MEMORY_H
#define FERRY_MEMORY_H

#include <ferry/array.h>

/** Device memory, aligned for any type, whose values are not set. It is usable in the order of `ctx`'s queue.
 *  Zero bytes give NULL. */
#define ferry_malloc(...) ferry_malloc_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_malloc_at(ferry_site site, void **out, ferry_context *ctx, size_t bytes);

/** Pinned host memory, which the device can access directly. A copy needs it in order not to block. */
#define ferry_malloc_pinned(...) ferry_malloc_pinned_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_malloc_pinned_at(ferry_site site, void **out, ferry_context *ctx, size_t bytes);

/** Free device or pinned memory; NULL is allowed. Device memory is freed in queue order. Freeing pinned
 * memory waits for the device, which is one FERRY_WAIT entry. */
#define ferry_free(...) ferry_free_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_free_at(ferry_site site, void *pointer);

/** Copy in the direction that the pointers give, as one entry. Like cudaMemcpy, it waits for the work before
 *  it and returns once the host's side has been read or written, and a copy within the device is only queued.
 */
#define ferry_memcpy(...) ferry_memcpy_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_memcpy_at(ferry_site site, void *dst, const void *src, size_t bytes,
                                       ferry_context *ctx);

/** Queue the copy. If the host's side is not pinned, the call acts as ferry_memcpy, and its entry is marked
 * may_block. */
#define ferry_memcpy_async(...) ferry_memcpy_async_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_memcpy_async_at(ferry_site site, void *dst, const void *src, size_t bytes,
                                             ferry_context *ctx);

/** Queue a kernel that sets each byte of device memory to the low byte of `value`. No ledger entry. */
#define ferry_memset(...) ferry_memset_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_memset_at(ferry_site site, void *dst, int value, size_t bytes,
                                       ferry_context *ctx);

/** The context's cudaStream_t. On the other backends it is a handle that only Ferry understands. */
FERRY_API void *ferry_stream(const ferry_context *ctx);

/** A context on the parent's device whose queue is a cudaStream_t of the program's, or with NULL the legacy
 * default stream. The stream stays the program's, and must outlive the context and its arrays. */
FERRY_API ferry_status ferry_adopt_stream(ferry_context **out, ferry_context *parent, void *stream);

/** The address of the first element, for work that the program queues on the array's stream. The call orders
 * that stream after Ferry's reads on other streams. On `sim`, host code that touches the address faults. */
FERRY_API void *ferry_array_data(const ferry_array *a);

/** An array over device memory that stays the program's. `strides` count elements; NULL means packed.
 *  The memory must neither move nor be freed while work on the array is queued or captured: after
 *  reallocating, wrap again. On `sim` it must come from ferry_malloc or from another array. */
FERRY_API ferry_status ferry_wrap(ferry_array **out, ferry_context *ctx, ferry_dtype dtype, int ndim,
                                  const int64_t *shape, const int64_t *strides, void *data);

/** The process-wide context for a cudaStream_t, on the backend that ferry_open(NULL) takes; NULL is the
 *  default stream. <ferry/cuda_compat.h> works on these. Borrowed: do not close it. */
FERRY_API ferry_status ferry_shared_context(ferry_context **out, void *stream);

#endif
