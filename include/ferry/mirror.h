/* A mirror pairs a host buffer with a device array, and copies only when the side asked for is stale. Ask
 * again before each use. Work on a stale array is refused, and sim reports a use of a stale host pointer. */
#ifndef FERRY_MIRROR_H
#define FERRY_MIRROR_H

#include <ferry/array.h>

typedef struct ferry_mirror ferry_mirror;

typedef enum {
    FERRY_READ = 1,       /**< bring this side up to date; the other stays valid */
    FERRY_READ_WRITE = 2, /**< bring this side up to date; the other becomes stale */
    FERRY_OVERWRITE = 3,  /**< copy nothing, since every element will be written; the other becomes stale */
} ferry_access;

/** Mirror the packed values at `host`, which stay the program's and must outlive the mirror. With NULL, the
 * mirror allocates the host buffer itself, and both sides start as zeros. Nothing is copied yet. */
#define ferry_mirror_create(...) ferry_mirror_create_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_mirror_create_at(ferry_site site, ferry_mirror **out, ferry_context *ctx,
                                              ferry_dtype dtype, int ndim, const int64_t *shape, void *host);

/** The host's side. If it is stale, this is ferry_to_host at the caller's line. `out` may be NULL. */
#define ferry_mirror_host(...) ferry_mirror_host_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_mirror_host_at(ferry_site site, void **out, ferry_mirror *mirror,
                                            ferry_access access);

/** The device's side, borrowed. If it is stale, this is ferry_to_device at the caller's line. */
#define ferry_mirror_device(...) ferry_mirror_device_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_mirror_device_at(ferry_site site, ferry_array **out, ferry_mirror *mirror,
                                              ferry_access access);

/** Free a mirror, without copying anything back. NULL is allowed. */
FERRY_API void ferry_mirror_free(ferry_mirror *mirror);

#endif
