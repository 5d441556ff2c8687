/* Allocating CUDA arrays, and finding the memory that a copy names by one. */
#include "runtime/array.h"

#include "runtime/handle.h"
#include "runtime/stream.h"
#include "runtime/stream_memory.h"

struct cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w,
                                                   enum cudaChannelFormatKind kind)
{
    return (struct cudaChannelFormatDesc){.x = x, .y = y, .z = z, .w = w, .f = kind};
}

/* One, two or four equal channels. */
size_t texel_bytes(struct cudaChannelFormatDesc format)
{
    bool is_real = format.f == cudaChannelFormatKindFloat;
    bool has_width = format.x == 32 || format.x == 16 || (format.x == 8 && !is_real);
    bool are_equal =
        (!format.y || format.y == format.x) && (!format.z || format.z == format.y) && format.w == format.z;
    if (!has_width || !are_equal || (unsigned)format.f >= cudaChannelFormatKindNone)
        return 0;
    return (size_t)(format.x + format.y + format.z + format.w) / CHAR_BIT;
}

static ferry_cuda_texture_shape_ shape_of(struct cudaExtent extent, unsigned flags)
{
    if (flags & cudaArrayLayered)
        return extent.height ? FERRY_CUDA_2D_LAYERED_ : FERRY_CUDA_1D_LAYERED_;
    if (extent.depth)
        return FERRY_CUDA_3D_;
    return extent.height ? FERRY_CUDA_2D_ : FERRY_CUDA_1D_;
}

static bool is_within(size_t count, int most)
{
    return count > 0 && count <= (size_t)most;
}

static bool is_solid_within(struct cudaExtent size, const int *most)
{
    return is_within(size.width, most[0]) && is_within(size.height, most[1]) &&
           is_within(size.depth, most[2]);
}

static bool has_valid_size(struct cudaExtent size, ferry_cuda_texture_shape_ shape)
{
    const struct cudaDeviceProp *limits = device_properties();
    switch (shape) {
    case FERRY_CUDA_1D_: return is_within(size.width, limits->maxTexture1D);
    case FERRY_CUDA_2D_:
        return is_within(size.width, limits->maxTexture2D[0]) &&
               is_within(size.height, limits->maxTexture2D[1]);
    case FERRY_CUDA_1D_LAYERED_:
        return is_within(size.width, limits->maxTexture1DLayered[0]) &&
               is_within(size.depth, limits->maxTexture1DLayered[1]);
    case FERRY_CUDA_2D_LAYERED_: return is_solid_within(size, limits->maxTexture2DLayered);
    default:
        return is_solid_within(size, limits->maxTexture3D) || is_solid_within(size, limits->maxTexture3DAlt);
    }
}

static size_t at_least_one(size_t count)
{
    return count ? count : 1;
}

cudaError_t cudaMalloc3DArray(cudaArray_t *out, const struct cudaChannelFormatDesc *format,
                              struct cudaExtent extent, unsigned flags)
{
    CUDA_TRY(device_ready());
    CUDA_REQUIRE(out && format, cudaErrorInvalidValue);
    *out = NULL;
    if (flags & cudaArrayCubemap)
        ferry_cuda_refuse_(NULL, 0, "cubemap textures");
    struct cudaArray made = {.format = *format,
                             .extent = extent,
                             .flags = flags,
                             .shape = shape_of(extent, flags),
                             .owner = device_current_owner()};
    unsigned known = cudaArrayLayered | cudaArraySurfaceLoadStore |
                     (made.shape == FERRY_CUDA_2D_ ? cudaArrayTextureGather : 0);
    CUDA_REQUIRE(!(flags & ~known) && has_valid_size(extent, made.shape), cudaErrorInvalidValue);
    CUDA_REQUIRE(texel_bytes(*format), cudaErrorInvalidChannelDescriptor);
    made.memory = make_cudaPitchedPtr(NULL, extent.width * texel_bytes(*format), extent.width,
                                      at_least_one(extent.height));
    CUDA_TRY(
        cudaMalloc(&made.memory.ptr, made.memory.pitch * made.memory.ysize * at_least_one(extent.depth)));
    if (!(*out = handle_allocate(HANDLE_ARRAY, sizeof made))) {
        (void)stream_memory_free_now(made.memory.ptr);
        return keep_error(cudaErrorMemoryAllocation);
    }
    **out = made;
    return cudaSuccess;
}

cudaError_t cudaMallocArray(cudaArray_t *out, const struct cudaChannelFormatDesc *format, size_t width,
                            size_t height, unsigned flags)
{
    return cudaMalloc3DArray(out, format, make_cudaExtent(width, height, 0), flags);
}

cudaError_t array_check(const struct cudaArray *array)
{
    CUDA_TRY(device_ready());
    CUDA_REQUIRE(handle_exists(HANDLE_ARRAY, array), cudaErrorInvalidResourceHandle);
    CUDA_REQUIRE(device_owner_exists(array->owner), cudaErrorContextIsDestroyed);
    return cudaSuccess;
}

cudaError_t cudaFreeArray(cudaArray_t array)
{
    if (!array)
        return device_ready();
    CUDA_TRY(array_check(array));
    CUDA_TRY(capture_check_unsafe_call());
    CUDA_TRY(error_of(simulator_synchronize(device_context(array->owner.device), WAIT_FOR_DEVICE_UNCOUNTED)));
    CUDA_TRY(error_of(simulator_record_free(array->memory.ptr, NULL)));
    CUDA_TRY(stream_memory_free_now(array->memory.ptr));
    handle_free(HANDLE_ARRAY, array);
    return cudaSuccess;
}

cudaError_t cudaArrayGetInfo(struct cudaChannelFormatDesc *format, struct cudaExtent *extent, unsigned *flags,
                             cudaArray_t array)
{
    CUDA_TRY(array_check(array));
    if (format)
        *format = array->format;
    if (extent)
        *extent = array->extent;
    if (flags)
        *flags = array->flags;
    return cudaSuccess;
}

cudaError_t cudaGetChannelDesc(struct cudaChannelFormatDesc *format, cudaArray_const_t array)
{
    CUDA_REQUIRE(format, cudaErrorInvalidValue);
    return cudaArrayGetInfo(format, NULL, NULL, (cudaArray_t)array);
}

/* One side of a copy. `texel` is 0 until an array has set it. */
static cudaError_t side_as_pointer(struct cudaArray **array, struct cudaPitchedPtr *memory,
                                   struct cudaPos *at, size_t *texel)
{
    if (!*array)
        return cudaSuccess;
    CUDA_TRY(array_check(*array));
    size_t bytes = texel_bytes((*array)->format);
    CUDA_REQUIRE(!memory->ptr && (!*texel || *texel == bytes) && at->x <= (*array)->extent.width,
                 cudaErrorInvalidValue);
    *memory = (*array)->memory;
    *array = NULL;
    *texel = bytes;
    return cudaSuccess;
}

static bool holds(const struct cudaArray *array, struct cudaExtent texels)
{
    return !array || (texels.width <= array->extent.width && texels.height <= array->memory.ysize);
}

cudaError_t array_copy_as_pointers(struct cudaMemcpy3DParms *copy)
{
    const struct cudaArray *to = copy->dstArray, *from = copy->srcArray;
    size_t texel = 0;
    CUDA_TRY(side_as_pointer(&copy->dstArray, &copy->dstPtr, &copy->dstPos, &texel));
    CUDA_TRY(side_as_pointer(&copy->srcArray, &copy->srcPtr, &copy->srcPos, &texel));
    CUDA_REQUIRE(holds(to, copy->extent) && holds(from, copy->extent) &&
                     (!to || may_be_to_array(copy->kind)) && (!from || may_be_from_array(copy->kind)),
                 cudaErrorInvalidValue);
    copy->extent.width *= at_least_one(texel);
    copy->dstPos.x *= at_least_one(texel);
    copy->srcPos.x *= at_least_one(texel);
    return cudaSuccess;
}
