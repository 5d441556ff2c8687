/* Creating and destroying texture objects. As on a GPU, a handle is a small number. */
#include "runtime/texture.h"

#include "runtime/array.h"

enum { MAX_TEXTURES = 1 << 20 };

/* Handles are given out in turn, so that one that was destroyed is seldom another's. 0 is none. */
static texture *textures[MAX_TEXTURES];
static unsigned last_handle;

const texture *texture_of(cudaTextureObject_t handle)
{
    return handle < MAX_TEXTURES ? __atomic_load_n(&textures[handle], __ATOMIC_ACQUIRE) : NULL;
}

static cudaError_t add_texture(cudaTextureObject_t *out, const texture *described)
{
    texture *added = malloc(sizeof *added);
    CUDA_REQUIRE(added, cudaErrorMemoryAllocation);
    *added = *described;
    for (int tries = 0; tries < MAX_TEXTURES; tries++) {
        unsigned handle = __atomic_add_fetch(&last_handle, 1, __ATOMIC_RELAXED) % MAX_TEXTURES;
        texture *none = NULL;
        if (handle && __atomic_compare_exchange_n(&textures[handle], &none, added, false, __ATOMIC_RELEASE,
                                                  __ATOMIC_RELAXED)) {
            *out = handle;
            return cudaSuccess;
        }
    }
    free(added);
    return keep_error(cudaErrorMemoryAllocation);
}

static cudaError_t set_memory(texture *made, const void *start, struct cudaChannelFormatDesc format)
{
    made->texels = start;
    made->format = format;
    made->texel_bytes = texel_bytes(format);
    CUDA_REQUIRE(made->texel_bytes, cudaErrorInvalidChannelDescriptor);
    made->channel_count = made->texel_bytes * CHAR_BIT / (size_t)format.x;
    return cudaSuccess;
}

static cudaError_t describe_array(texture *made, const struct cudaArray *array)
{
    CUDA_TRY(array_check(array));
    made->shape = array->shape;
    made->pitch = array->memory.pitch;
    made->size[0] = (int64_t)array->extent.width;
    made->size[1] = (int64_t)array->memory.ysize;
    made->size[2] = array->extent.depth ? (int64_t)array->extent.depth : 1;
    return set_memory(made, array->memory.ptr, array->format);
}

static bool is_aligned_start(const void *start)
{
    return start && (uintptr_t)start % device_properties()->textureAlignment == 0;
}

static cudaError_t describe_linear(texture *made, const struct cudaResourceDesc *memory)
{
    CUDA_TRY(set_memory(made, memory->res.linear.devPtr, memory->res.linear.desc));
    size_t count = memory->res.linear.sizeInBytes / made->texel_bytes;
    CUDA_REQUIRE(is_aligned_start(made->texels) && count <= (size_t)device_properties()->maxTexture1DLinear,
                 cudaErrorInvalidValue);
    made->shape = FERRY_CUDA_LINEAR_;
    made->size[0] = (int64_t)count;
    return cudaSuccess;
}

static cudaError_t describe_pitched(texture *made, const struct cudaResourceDesc *memory)
{
    const struct cudaDeviceProp *limits = device_properties();
    size_t width = memory->res.pitch2D.width, height = memory->res.pitch2D.height;
    made->pitch = memory->res.pitch2D.pitchInBytes;
    CUDA_TRY(set_memory(made, memory->res.pitch2D.devPtr, memory->res.pitch2D.desc));
    CUDA_REQUIRE(is_aligned_start(made->texels) && made->pitch % limits->texturePitchAlignment == 0 &&
                     width <= (size_t)limits->maxTexture2DLinear[0] &&
                     height <= (size_t)limits->maxTexture2DLinear[1] &&
                     made->pitch <= (size_t)limits->maxTexture2DLinear[2],
                 cudaErrorInvalidValue);
    made->shape = FERRY_CUDA_2D_;
    made->size[0] = width ? (int64_t)width : 1;
    made->size[1] = height ? (int64_t)height : 1;
    return cudaSuccess;
}

static cudaError_t describe_memory(texture *made, const struct cudaResourceDesc *memory)
{
    switch (memory->resType) {
    case cudaResourceTypeArray: return describe_array(made, memory->res.array.array);
    case cudaResourceTypeLinear: return describe_linear(made, memory);
    case cudaResourceTypePitch2D: return describe_pitched(made, memory);
    case cudaResourceTypeMipmappedArray: ferry_cuda_refuse_(NULL, 0, "mipmapped textures");
    }
    return keep_error(cudaErrorInvalidValue);
}

static cudaError_t check_modes(const struct cudaTextureDesc *modes, struct cudaChannelFormatDesc format)
{
    bool is_real = format.f == cudaChannelFormatKindFloat,
         is_normalised = modes->readMode == cudaReadModeNormalizedFloat;
    bool can_normalise = !is_real && format.x < 32;
    CUDA_REQUIRE(modes->filterMode != cudaFilterModeLinear || is_real || (is_normalised && can_normalise),
                 cudaErrorInvalidFilterSetting);
    CUDA_REQUIRE(!is_normalised || can_normalise, cudaErrorInvalidNormSetting);
    CUDA_REQUIRE((unsigned)modes->filterMode <= cudaFilterModeLinear, cudaErrorInvalidValue);
    for (size_t i = 0; i < COUNT_OF(modes->addressMode); i++)
        CUDA_REQUIRE((unsigned)modes->addressMode[i] <= cudaAddressModeBorder, cudaErrorInvalidValue);
    if (modes->sRGB && !is_real)
        ferry_cuda_refuse_(NULL, 0, "textures in sRGB");
    return cudaSuccess;
}

cudaError_t cudaCreateTextureObject(cudaTextureObject_t *out, const struct cudaResourceDesc *memory,
                                    const struct cudaTextureDesc *modes,
                                    const struct cudaResourceViewDesc *view)
{
    CUDA_TRY(device_ready());
    CUDA_REQUIRE(out && memory, cudaErrorInvalidValue);
    CUDA_REQUIRE(modes, cudaErrorInvalidResourceHandle);
    if (view)
        ferry_cuda_refuse_(NULL, 0, "textures with a cudaResourceViewDesc");
    texture made = {.memory = *memory, .modes = *modes, .size = {1, 1, 1}};
    CUDA_TRY(describe_memory(&made, memory));
    CUDA_TRY(check_modes(modes, made.format));
    return add_texture(out, &made);
}

/* Programs destroy a texture right after the launch that uses it, which a GPU has by then begun. */
cudaError_t cudaDestroyTextureObject(cudaTextureObject_t handle)
{
    CUDA_TRY(device_ready());
    if (!texture_of(handle))
        return cudaSuccess;
    (void)simulator_run_queue();
    simulator_keep_waits(false);
    free(__atomic_exchange_n(&textures[handle], NULL, __ATOMIC_ACQ_REL));
    return cudaSuccess;
}

cudaError_t cudaGetTextureObjectResourceDesc(struct cudaResourceDesc *memory, cudaTextureObject_t handle)
{
    const texture *found = texture_of(handle);
    CUDA_REQUIRE(memory && found, cudaErrorInvalidValue);
    *memory = found->memory;
    return cudaSuccess;
}

cudaError_t cudaGetTextureObjectTextureDesc(struct cudaTextureDesc *modes, cudaTextureObject_t handle)
{
    const texture *found = texture_of(handle);
    CUDA_REQUIRE(modes && found, cudaErrorInvalidValue);
    *modes = found->modes;
    return cudaSuccess;
}

cudaError_t cudaDeviceGetTexture1DLinearMaxWidth(size_t *texels, const struct cudaChannelFormatDesc *format,
                                                 int device)
{
    CUDA_TRY(device_check_number(device));
    CUDA_REQUIRE(texels && format, cudaErrorInvalidValue);
    CUDA_REQUIRE(texel_bytes(*format), cudaErrorInvalidChannelDescriptor);
    *texels = (size_t)device_properties()->maxTexture1DLinear;
    return cudaSuccess;
}
