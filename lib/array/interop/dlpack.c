/* Exporting arrays to other libraries, and importing theirs, through DLPack. */
#include "device/queue/submit.h"

#include "array/array.h"

#include <ferry/dlpack.h>
#include <ferry/memory.h>
#include <stdlib.h>

#ifdef HAVE_DLPACK

#include <ferry/dlpack_versioned.h>

typedef struct DLManagedTensorVersioned managed_tensor;

enum { BOOL_CODE = 6 }; /* newer than some headers */

static DLDataType type_of(ferry_dtype dtype)
{
    static const uint8_t codes[] = {[DTYPE_FLOAT] = kDLFloat,
                                    [DTYPE_SIGNED] = kDLInt,
                                    [DTYPE_UNSIGNED] = kDLUInt,
                                    [DTYPE_COMPLEX] = kDLComplex};
    return (DLDataType){
        .code = codes[dtype_kind_of(dtype)], .bits = (uint8_t)(8 * element_bytes(dtype)), .lanes = 1};
}

static ferry_status require_reachable(const ferry_context *ctx)
{
    REQUIRE_OR(FERRY_ERR_UNAVAILABLE, !ctx->backend->is_simulated,
               "sim shares no memory through DLPack: copy the values, or use the host backend");
    return capture_allows_blocking(ctx, "sharing an array with another library");
}

/* Queued kernels may still use the memory. For imported memory they are Ferry's, on one stream. For exported
 * memory they are the consumer's, on any stream, so the wait is for the whole device. */
static void release_shared(storage *block)
{
    if (block->ctx->backend->is_device)
        submit_unrefusable_wait(block->shared_at, block->ctx, !block->imported);
    if (block->imported && block->imported->deleter)
        block->imported->deleter(block->imported);
}

static void mark_shared(storage *block, ferry_site site)
{
    __atomic_store_n(&block->shared_at, site_intern(site), __ATOMIC_RELEASE);
    __atomic_store_n(&block->on_last_release, release_shared, __ATOMIC_RELEASE);
}

static void delete_export(managed_tensor *tensor)
{
    ferry_release(tensor->manager_ctx);
    free(tensor);
}

ferry_status ferry_to_dlpack_at(ferry_site site, managed_tensor **out, const ferry_array *a, void *stream)
{
    REQUIRE_OUTPUT(out, "tensor");
    REQUIRE(a && !a->count, "the array is %s",
            a ? "a counted view, whose size only the device knows" : "NULL");
    ferry_context *ctx = array_context(a);
    TRY(require_reachable(ctx));
    TRY(submit_lend(a->block, ctx, true));
    if (ctx->backend->has_native_streams && stream != FERRY_NO_STREAM) // NOLINT(performance-no-int-to-ptr)
        TRY(ctx->backend->ops->external_stream_wait(ctx->stream, stream));
    ferry_array *kept;
    TRY(array_new_handle(&kept, a));
    *out = malloc(sizeof **out);
    if (!*out)
        return release_on_failure(OUT_OF_MEMORY(), &kept);
    **out =
        (managed_tensor){.version = {.major = 1, .minor = 0},
                         .manager_ctx = kept,
                         .deleter = delete_export,
                         .flags = 0,
                         .dl_tensor = {.data = kept->data,
                                       .device = {.device_type = ctx->backend->is_device ? kDLCUDA : kDLCPU,
                                                  .device_id = ctx->device->ordinal},
                                       .ndim = kept->ndim,
                                       .dtype = type_of(kept->dtype),
                                       .shape = kept->shape,
                                       .strides = kept->strides}};
    mark_shared(a->block, site);
    return FERRY_OK;
}

static ferry_status find_type(ferry_dtype *out, DLDataType wanted)
{
    for (*out = 0; (int)*out < DTYPE_COUNT; ++*out)
        if (wanted.lanes == 1 && wanted.bits == type_of(*out).bits &&
            (wanted.code == BOOL_CODE ? kDLUInt : wanted.code) == type_of(*out).code)
            return FERRY_OK;
    return FAIL(FERRY_ERR_ARGUMENT, "Ferry has no type for DLPack's code %d with %d bits and %d lanes",
                wanted.code, wanted.bits, wanted.lanes);
}

ferry_status ferry_from_dlpack_at(ferry_site site, ferry_array **out, ferry_context *ctx,
                                  managed_tensor *tensor)
{
    REQUIRE_OUTPUT(out, "array");
    REQUIRE(ctx && tensor, "the %s is NULL", ctx ? "tensor" : "context");
    TRY(require_reachable(ctx));
    REQUIRE_OR(FERRY_ERR_UNAVAILABLE, tensor->version.major == 1,
               "the tensor is of DLPack %u, and this Ferry reads DLPack 1", tensor->version.major);
    REQUIRE(!(tensor->flags & DLPACK_FLAG_BITMASK_READ_ONLY),
            "the tensor is read-only, and Ferry's arrays can be written");
    const DLTensor *view = &tensor->dl_tensor;
    DLDeviceType where = view->device.device_type;
    bool is_on_host = where == kDLCPU || where == kDLCUDAHost;
    bool is_on_device =
        where == kDLCUDAManaged || (where == kDLCUDA && view->device.device_id == ctx->device->ordinal);
    REQUIRE(ctx->backend->is_device ? is_on_device : is_on_host,
            "the tensor is on DLPack's device (%d, %d), and the context on %s:%d", where,
            view->device.device_id, ctx->backend->name, ctx->device->ordinal);
    ferry_dtype dtype;
    TRY(find_type(&dtype, view->dtype));
    TRY(ferry_wrap(out, ctx, dtype, view->ndim, view->shape, view->strides,
                   view->data ? (char *)view->data + view->byte_offset : NULL));
    (*out)->block->imported = tensor;
    mark_shared((*out)->block, site);
    return FERRY_OK;
}

#else

ferry_status ferry_to_dlpack_at(ferry_site site, struct DLManagedTensorVersioned **out, const ferry_array *a,
                                void *stream)
{
    (void)site, (void)out, (void)a, (void)stream;
    return FAIL(FERRY_ERR_UNAVAILABLE, "Ferry was built without DLPack (libdlpack-dev)");
}

ferry_status ferry_from_dlpack_at(ferry_site site, ferry_array **out, ferry_context *ctx,
                                  struct DLManagedTensorVersioned *tensor)
{
    (void)out, (void)ctx, (void)tensor;
    return ferry_to_dlpack_at(site, NULL, NULL, NULL);
}

#endif
