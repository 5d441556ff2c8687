/* Export and import of arrays through DLPack 1, without copies. <ferry/dlpack_versioned.h> has the struct.
 * `sim` supports neither: other libraries cannot access its memory, and it cannot access theirs. */

/* The last release of an exported or imported array on a GPU waits, since either side's queued work may still
 * use its memory. That is a FERRY_WAIT entry, at the line of the export or import. */
#ifndef FERRY_DLPACK_H
#define FERRY_DLPACK_H

#include <ferry/array.h>

struct DLManagedTensorVersioned;

/** In place of a stream: the consumer does the synchronisation itself. */
#define FERRY_NO_STREAM ((void *)-1)

/** Export an array, whose memory then lives until the consumer calls the tensor's deleter. The consumer's
 * cudaStream_t (NULL is the legacy default stream) is made to wait for the work now queued on the array's
 * stream. */
#define ferry_to_dlpack(...) ferry_to_dlpack_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_to_dlpack_at(ferry_site site, struct DLManagedTensorVersioned **out,
                                          const ferry_array *a, void *stream);

/** An array over a writable tensor on the context's device. The producer must have made ferry_stream(ctx)
 * wait for the producer's work. On success, Ferry owns the tensor and calls its deleter; after a failure it
 * is still the caller's. */
#define ferry_from_dlpack(...) ferry_from_dlpack_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_from_dlpack_at(ferry_site site, ferry_array **out, ferry_context *ctx,
                                            struct DLManagedTensorVersioned *tensor);

#endif
