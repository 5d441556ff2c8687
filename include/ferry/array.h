/* Arrays on a context's device, and the calls that move their values. */

/* Arrays are row-major, with 64-bit extents and 0 to 8 dimensions. Types are never promoted silently, and the
 * calls that take or give a double refuse an integer that a double cannot hold exactly. The compiler rounds
 * an integer argument beyond 2^53 before Ferry sees it, so move such values with ferry_to_device. */
#ifndef FERRY_ARRAY_H
#define FERRY_ARRAY_H

#include <ferry/context.h>

typedef enum {
    FERRY_F32 = 0,
    FERRY_F64 = 1,
    FERRY_I32 = 2,
    FERRY_I64 = 3,
    FERRY_U32 = 4,
    FERRY_U64 = 5,
    FERRY_U8 = 6,
    FERRY_C64 = 7,  /**< complex, of two f32; see <ferry/complex.h> */
    FERRY_C128 = 8, /**< complex, of two f64 */
} ferry_dtype;

typedef struct ferry_array ferry_array;

/** A new array of zeros. No ledger entry. `*out` is NULL after a failure, here and in every call that creates
 * an object. */
#define ferry_zeros(...) ferry_zeros_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_zeros_at(ferry_site site, ferry_array **out, ferry_context *ctx,
                                      ferry_dtype dtype, int ndim, const int64_t *shape);

/** A new array whose values are not set, from the context's pool. Its release gives the memory back to that
 * pool, so a step that makes and releases the same temporaries allocates nothing after its first runs. */
#define ferry_empty(...) ferry_empty_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_empty_at(ferry_site site, ferry_array **out, ferry_context *ctx,
                                      ferry_dtype dtype, int ndim, const int64_t *shape);

/** Free the memory that lies unused in the context's pool. An allocation that would fail does this by itself.
 */
FERRY_API void ferry_trim_pool(ferry_context *ctx);

/** A new array with the values at `data`, which may be reused on return. One FERRY_TO_DEVICE entry. */
#define ferry_from_host(...) ferry_from_host_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_from_host_at(ferry_site site, ferry_array **out, ferry_context *ctx,
                                          ferry_dtype dtype, int ndim, const int64_t *shape,
                                          const void *data);

/** Release an array. Safe while queued work still uses it. NULL is allowed. */
FERRY_API void ferry_release(ferry_array *a);

/** Overwrite all of `dst`; `bytes` must equal its size. `data` may be reused on return. One FERRY_TO_DEVICE
 * entry: a strided view is packed for the transfer. */
#define ferry_to_device(...) ferry_to_device_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_to_device_at(ferry_site site, ferry_array *dst, const void *data, size_t bytes);

/** Copy all of `src` into host memory, waiting for the work queued before it.
 *  `bytes` must equal the array's size. One FERRY_TO_HOST entry. */
#define ferry_to_host(...) ferry_to_host_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_to_host_at(ferry_site site, void *dst, const ferry_array *src, size_t bytes);

/** Queue the download on `ctx`, a context of the array's device, and return. The values have arrived after
 * the next wait for `ctx`. On a separate stream the download overlaps with compute, and later writes to `src`
 * are ordered after it. If `dst` is not pinned (ferry_malloc_pinned), the call waits, and its entry is marked
 * may_block. */
#define ferry_to_host_async(...) ferry_to_host_async_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_to_host_async_at(ferry_site site, void *dst, const ferry_array *src,
                                              size_t bytes, ferry_context *ctx);

/** The value of an array of one real element, waiting as ferry_to_host does. One FERRY_TO_HOST entry. */
#define ferry_item(...) ferry_item_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_item_at(ferry_site site, double *out, const ferry_array *one_element);

/** Copy between arrays of one type and shape, which may overlap. On one device it is queued, as a
 *  FERRY_DEVICE_COPY. Between the host backend and a device it is ferry_to_device or ferry_to_host. */
#define ferry_copy(...) ferry_copy_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_copy_at(ferry_site site, ferry_array *dst, const ferry_array *src);

/* An array's properties. None of these takes NULL, and the pointers last as long as the array. */
FERRY_API ferry_dtype ferry_array_dtype(const ferry_array *a);
FERRY_API int ferry_array_ndim(const ferry_array *a);
FERRY_API const int64_t *ferry_array_shape(const ferry_array *a);
FERRY_API const int64_t *ferry_array_strides(const ferry_array *a); /**< in elements */
FERRY_API int64_t ferry_array_size(const ferry_array *a);           /**< the number of elements */
FERRY_API size_t ferry_array_bytes(const ferry_array *a);           /**< of the elements, packed */
FERRY_API ferry_context *ferry_array_context(const ferry_array *a); /**< borrowed: do not close it */

#endif
