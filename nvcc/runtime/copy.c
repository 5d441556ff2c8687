/* Every form of copy and set, as the general one: a box of rows. Device variables too. */
#include "runtime/array.h"
#include "runtime/module.h"
#include "runtime/stream.h"

/* Whether rows or slices of this extent would overlap each other. */
static bool exceeds_pitch(struct cudaPitchedPtr memory, struct cudaExtent extent)
{
    if (extent.depth > 1 && extent.height > memory.ysize)
        return true;
    return (extent.height > 1 || extent.depth > 1) && extent.width > memory.pitch;
}

/* A limit of 0 is none. */
static bool fits(size_t start, size_t length, size_t limit)
{
    return limit == 0 || (length <= limit && start <= limit - length);
}

static cudaError_t box_of(box *out, struct cudaPitchedPtr memory, struct cudaPos at, struct cudaExtent extent)
{
    CUDA_REQUIRE(memory.ptr && fits(at.x, extent.width, memory.pitch) &&
                     fits(at.y, extent.height, memory.ysize),
                 cudaErrorInvalidValue);
    *out = (box){.pitch = memory.pitch, .slice_pitch = memory.pitch * memory.ysize};
    size_t offset = at.x + at.y * out->pitch + at.z * out->slice_pitch;
    out->start = (char *)memory.ptr + offset;
    sim_allocation found = simulator_find_allocation(memory.ptr);
    out->kind = found.kind;
    out->is_variable = found.kind == MEMORY_DEVICE && found.is_registered;
    out->device =
        found.kind == MEMORY_DEVICE && !out->is_variable ? found.device : simulator_current_device();
    CUDA_REQUIRE(!found.is_unallocated, cudaErrorInvalidValue);
    CUDA_REQUIRE(!found.start ||
                     fits((size_t)(out->start - found.start), box_reach(out, extent), found.bytes),
                 cudaErrorInvalidValue);
    return cudaSuccess;
}

static bool is_empty(struct cudaExtent extent)
{
    return !extent.width || !extent.height || !extent.depth;
}

/* The pointers decide the direction, but a side that the call says is the device's must be memory that CUDA
 * knows. */
static cudaError_t copy_work_of(work *out, const struct cudaMemcpy3DParms *given, bool is_async)
{
    CUDA_REQUIRE(given, cudaErrorInvalidValue);
    struct cudaMemcpy3DParms plain = *given, *copy = &plain;
    CUDA_TRY(array_copy_as_pointers(copy));
    *out = (work){.type = cudaGraphNodeTypeEmpty};
    if (is_empty(copy->extent))
        return device_check_number(0);
    CUDA_TRY(device_ready());
    CUDA_REQUIRE(!exceeds_pitch(copy->dstPtr, copy->extent) && !exceeds_pitch(copy->srcPtr, copy->extent),
                 cudaErrorInvalidPitchValue);
    CUDA_REQUIRE((unsigned)copy->kind <= cudaMemcpyDefault, cudaErrorInvalidMemcpyDirection);
    copy_work made = {.extent = copy->extent, .is_async = is_async};
    CUDA_TRY(box_of(&made.to, copy->dstPtr, copy->dstPos, copy->extent));
    CUDA_TRY(box_of(&made.from, copy->srcPtr, copy->srcPos, copy->extent));
    bool to_device = copy->kind == cudaMemcpyHostToDevice || copy->kind == cudaMemcpyDeviceToDevice,
         from_device = copy->kind == cudaMemcpyDeviceToHost || copy->kind == cudaMemcpyDeviceToDevice;
    CUDA_REQUIRE((!to_device || made.to.kind != MEMORY_PAGEABLE) &&
                     (!from_device || made.from.kind != MEMORY_PAGEABLE),
                 cudaErrorInvalidValue);
    *out = (work){.type = cudaGraphNodeTypeMemcpy, .callers = simulator_callers(NULL), .copy = made};
    return cudaSuccess;
}

/* A copy without a stream comes after the earlier work of each device whose memory it uses, and before their
 * later work. */
static cudaError_t submit_across_devices(const work *item)
{
    ferry_context *here = default_context(), *to = device_context(item->copy.to.device),
                  *from = device_context(item->copy.from.device);
    simulator_stream_wait_stream(here, to);
    simulator_stream_wait_stream(here, from);
    CUDA_TRY(stream_submit(NULL, item));
    simulator_stream_wait_stream(to, here);
    simulator_stream_wait_stream(from, here);
    return cudaSuccess;
}

static cudaError_t copy_on(cudaStream_t stream, const struct cudaMemcpy3DParms *copy, bool is_async)
{
    work item = {.type = cudaGraphNodeTypeEmpty};
    cudaError_t error = copy_work_of(&item, copy, is_async);
    if (error != cudaSuccess)
        return report_if_refused(stream_error_or(stream, error), "copy", NULL);
    if (item.type == cudaGraphNodeTypeEmpty)
        return cudaSuccess;
    if (!is_async)
        CUDA_TRY(report_if_refused(stream_check_synchronous(), "copy", NULL));
    int here = simulator_current_device();
    if (!is_async && (item.copy.to.device != here || item.copy.from.device != here))
        return submit_across_devices(&item);
    return stream_submit(stream, &item);
}

cudaError_t cudaMemcpy3D(const struct cudaMemcpy3DParms *copy)
{
    return copy_on(NULL, copy, false);
}

cudaError_t cudaMemcpy3DAsync(const struct cudaMemcpy3DParms *copy, cudaStream_t stream)
{
    return copy_on(stream, copy, true);
}

static struct cudaMemcpy3DParms plane_copy(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                                           size_t width, size_t height, enum cudaMemcpyKind kind)
{
    return (struct cudaMemcpy3DParms){.dstPtr = {.ptr = to, .pitch = to_pitch},
                                      .srcPtr = {.ptr = (void *)from, .pitch = from_pitch},
                                      .extent = {.width = width, .height = height, .depth = 1},
                                      .kind = kind};
}

static struct cudaMemcpy3DParms linear_copy(void *to, const void *from, size_t bytes,
                                            enum cudaMemcpyKind kind)
{
    return plane_copy(to, 0, from, 0, bytes, 1, kind);
}

cudaError_t cudaMemcpy2D(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                         size_t height, enum cudaMemcpyKind kind)
{
    struct cudaMemcpy3DParms copy = plane_copy(to, to_pitch, from, from_pitch, width, height, kind);
    return cudaMemcpy3D(&copy);
}

cudaError_t cudaMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                              size_t height, enum cudaMemcpyKind kind, cudaStream_t stream)
{
    struct cudaMemcpy3DParms copy = plane_copy(to, to_pitch, from, from_pitch, width, height, kind);
    return cudaMemcpy3DAsync(&copy, stream);
}

cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind)
{
    return cudaMemcpy2D(to, bytes, from, bytes, bytes, 1, kind);
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind,
                            cudaStream_t stream)
{
    return cudaMemcpy2DAsync(to, bytes, from, bytes, bytes, 1, kind, stream);
}

static cudaError_t check_peers(const struct cudaMemcpy3DPeerParms *copy)
{
    CUDA_REQUIRE(copy, cudaErrorInvalidValue);
    if (is_empty(copy->extent))
        return cudaSuccess;
    CUDA_TRY(device_check_number(copy->dstDevice));
    return device_check_number(copy->srcDevice);
}

static cudaError_t copy_between_peers(cudaStream_t stream, const struct cudaMemcpy3DPeerParms *copy,
                                      bool is_async)
{
    ferry_context *ctx;
    CUDA_TRY(report_if_refused(check_peers(copy), "copy", NULL));
    if (!is_empty(copy->extent)) /* a capture takes no such copy */
        CUDA_TRY(report_if_refused(stream_context(&ctx, stream), "copy", NULL));
    return copy_on(stream,
                   &(struct cudaMemcpy3DParms){.srcArray = copy->srcArray,
                                               .srcPos = copy->srcPos,
                                               .srcPtr = copy->srcPtr,
                                               .dstArray = copy->dstArray,
                                               .dstPos = copy->dstPos,
                                               .dstPtr = copy->dstPtr,
                                               .extent = copy->extent,
                                               .kind = cudaMemcpyDeviceToDevice},
                   is_async);
}

cudaError_t cudaMemcpy3DPeer(const struct cudaMemcpy3DPeerParms *copy)
{
    return copy_between_peers(NULL, copy, false);
}

cudaError_t cudaMemcpy3DPeerAsync(const struct cudaMemcpy3DPeerParms *copy, cudaStream_t stream)
{
    return copy_between_peers(stream, copy, true);
}

static struct cudaMemcpy3DPeerParms linear_peer_copy(void *to, int to_device, const void *from,
                                                     int from_device, size_t bytes)
{
    return (struct cudaMemcpy3DPeerParms){.dstPtr.ptr = to,
                                          .dstDevice = to_device,
                                          .srcPtr.ptr = (void *)from,
                                          .srcDevice = from_device,
                                          .extent = {.width = bytes, .height = 1, .depth = 1}};
}

cudaError_t cudaMemcpyPeer(void *to, int to_device, const void *from, int from_device, size_t bytes)
{
    struct cudaMemcpy3DPeerParms copy = linear_peer_copy(to, to_device, from, from_device, bytes);
    return cudaMemcpy3DPeer(&copy);
}

cudaError_t cudaMemcpyPeerAsync(void *to, int to_device, const void *from, int from_device, size_t bytes,
                                cudaStream_t stream)
{
    struct cudaMemcpy3DPeerParms copy = linear_peer_copy(to, to_device, from, from_device, bytes);
    return cudaMemcpy3DPeerAsync(&copy, stream);
}

/* A copy of no bytes is not checked. */
static cudaError_t copy_symbol(const void *symbol, size_t offset, struct cudaMemcpy3DParms copy,
                               const cudaStream_t *stream)
{
    bool is_written = copy.dstPtr.ptr == symbol;
    size_t bytes;
    if (copy.extent.width == 0)
        return device_ready();
    CUDA_TRY(report_if_refused(
        module_find_variable(is_written ? &copy.dstPtr.ptr : &copy.srcPtr.ptr, &bytes, symbol), "copy",
        NULL));
    if (offset > bytes || copy.extent.width > bytes - offset)
        return report_if_refused(cudaErrorInvalidValue, "copy", NULL);
    if (copy.kind == cudaMemcpyHostToHost ||
        copy.kind == (is_written ? cudaMemcpyDeviceToHost : cudaMemcpyHostToDevice))
        return report_if_refused(cudaErrorInvalidMemcpyDirection, "copy", NULL);
    *(is_written ? &copy.dstPos.x : &copy.srcPos.x) = offset;
    return copy_on(stream ? *stream : NULL, &copy, stream != NULL);
}

cudaError_t cudaMemcpyToSymbol(const void *symbol, const void *from, size_t bytes, size_t offset,
                               enum cudaMemcpyKind kind)
{
    return copy_symbol(symbol, offset, linear_copy((void *)symbol, from, bytes, kind), NULL);
}

cudaError_t cudaMemcpyToSymbolAsync(const void *symbol, const void *from, size_t bytes, size_t offset,
                                    enum cudaMemcpyKind kind, cudaStream_t stream)
{
    return copy_symbol(symbol, offset, linear_copy((void *)symbol, from, bytes, kind), &stream);
}

cudaError_t cudaMemcpyFromSymbol(void *to, const void *symbol, size_t bytes, size_t offset,
                                 enum cudaMemcpyKind kind)
{
    return copy_symbol(symbol, offset, linear_copy(to, symbol, bytes, kind), NULL);
}

cudaError_t cudaMemcpyFromSymbolAsync(void *to, const void *symbol, size_t bytes, size_t offset,
                                      enum cudaMemcpyKind kind, cudaStream_t stream)
{
    return copy_symbol(symbol, offset, linear_copy(to, symbol, bytes, kind), &stream);
}

cudaError_t cudaGetSymbolAddress(void **out, const void *symbol)
{
    size_t bytes;
    CUDA_REQUIRE(out, cudaErrorInvalidValue);
    return module_find_variable(out, &bytes, symbol);
}

cudaError_t cudaGetSymbolSize(size_t *bytes, const void *symbol)
{
    void *start;
    CUDA_REQUIRE(bytes, cudaErrorInvalidValue);
    return module_find_variable(&start, bytes, symbol);
}

static cudaError_t set_work_of(work *out, struct cudaPitchedPtr to, struct cudaExtent extent, set_work values)
{
    *out = (work){.type = cudaGraphNodeTypeEmpty};
    if (is_empty(extent))
        return device_check_number(0);
    CUDA_TRY(device_ready());
    CUDA_REQUIRE(!exceeds_pitch(to, extent), cudaErrorInvalidValue);
    if (extent.height == 1 && extent.depth == 1)
        to.pitch = 0; /* unlike a copy, a set of one row ignores it */
    CUDA_TRY(box_of(&values.to, to, (struct cudaPos){0}, extent));
    CUDA_REQUIRE(values.to.kind != MEMORY_PAGEABLE, cudaErrorInvalidValue);
    values.extent = extent;
    *out = (work){.type = cudaGraphNodeTypeMemset, .callers = simulator_callers(NULL), .set = values};
    return cudaSuccess;
}

cudaError_t cudaMemset3DAsync(struct cudaPitchedPtr to, int value, struct cudaExtent extent,
                              cudaStream_t stream)
{
    work item = {.type = cudaGraphNodeTypeEmpty};
    set_work values = {.value = (unsigned)value, .element_bytes = 1};
    CUDA_TRY(report_if_refused(set_work_of(&item, to, extent, values), "memset", NULL));
    return item.type == cudaGraphNodeTypeEmpty ? cudaSuccess : stream_submit(stream, &item);
}

static bool is_reached_by_host(memory_kind kind)
{
    return kind == MEMORY_PINNED || kind == MEMORY_MANAGED;
}

/* Only a set of such memory is done when the call returns. */
cudaError_t cudaMemset3D(struct cudaPitchedPtr to, int value, struct cudaExtent extent)
{
    if (!is_empty(extent))
        CUDA_TRY(report_if_refused(stream_check_synchronous(), "memset", NULL));
    CUDA_TRY(cudaMemset3DAsync(to, value, extent, NULL));
    if (is_empty(extent) || !is_reached_by_host(simulator_find_allocation(to.ptr).kind))
        return cudaSuccess;
    return stream_finish(NULL);
}

cudaError_t cudaMemset2DAsync(void *to, size_t pitch, int value, size_t width, size_t height,
                              cudaStream_t stream)
{
    return cudaMemset3DAsync(make_cudaPitchedPtr(to, pitch, width, height), value,
                             make_cudaExtent(width, height, 1), stream);
}

cudaError_t cudaMemset2D(void *to, size_t pitch, int value, size_t width, size_t height)
{
    return cudaMemset3D(make_cudaPitchedPtr(to, pitch, width, height), value,
                        make_cudaExtent(width, height, 1));
}

cudaError_t cudaMemsetAsync(void *to, int value, size_t bytes, cudaStream_t stream)
{
    return cudaMemset2DAsync(to, bytes, value, bytes, 1, stream);
}

cudaError_t cudaMemset(void *to, int value, size_t bytes)
{
    return cudaMemset2D(to, bytes, value, bytes, 1);
}

cudaError_t cudaGraphAddMemcpyNode(cudaGraphNode_t *out, cudaGraph_t graph, const cudaGraphNode_t *after,
                                   size_t after_count, const struct cudaMemcpy3DParms *copy)
{
    work item = {.type = cudaGraphNodeTypeEmpty};
    CUDA_TRY(report_if_refused(copy_work_of(&item, copy, true), "copy", NULL));
    CUDA_REQUIRE(item.type != cudaGraphNodeTypeEmpty, cudaErrorInvalidValue);
    return report_if_refused(graph_add(out, graph, after, after_count, &item), "copy", NULL);
}

cudaError_t cudaGraphAddMemcpyNode1D(cudaGraphNode_t *out, cudaGraph_t graph, const cudaGraphNode_t *after,
                                     size_t after_count, void *to, const void *from, size_t bytes,
                                     enum cudaMemcpyKind kind)
{
    struct cudaMemcpy3DParms copy = linear_copy(to, from, bytes, kind);
    return cudaGraphAddMemcpyNode(out, graph, after, after_count, &copy);
}

static cudaError_t element_set_work_of(work *out, const struct cudaMemsetParams *set)
{
    CUDA_REQUIRE(set && (set->elementSize == 1 || set->elementSize == 2 || set->elementSize == 4),
                 cudaErrorInvalidValue);
    CUDA_REQUIRE((uintptr_t)set->dst % set->elementSize == 0, cudaErrorInvalidValue);
    return set_work_of(out, make_cudaPitchedPtr(set->dst, set->pitch, set->width, set->height),
                       make_cudaExtent(set->width * set->elementSize, set->height, 1),
                       (set_work){.value = set->value, .element_bytes = set->elementSize});
}

cudaError_t ferry_cuda_set_elements_(const struct cudaMemsetParams *set, cudaStream_t stream, int is_async)
{
    work item = {.type = cudaGraphNodeTypeEmpty};
    CUDA_TRY(report_if_refused(element_set_work_of(&item, set), "memset", NULL));
    if (item.type == cudaGraphNodeTypeEmpty)
        return cudaSuccess;
    if (!is_async)
        CUDA_TRY(report_if_refused(stream_check_synchronous(), "memset", NULL));
    CUDA_TRY(stream_submit(stream, &item));
    return !is_async && is_reached_by_host(item.set.to.kind) ? stream_finish(stream) : cudaSuccess;
}

static cudaError_t add_set_node(cudaGraphNode_t *out, cudaGraph_t graph, const cudaGraphNode_t *after,
                                size_t after_count, const struct cudaMemsetParams *set)
{
    work item = {.type = cudaGraphNodeTypeEmpty};
    CUDA_TRY(element_set_work_of(&item, set));
    CUDA_REQUIRE(item.type != cudaGraphNodeTypeEmpty, cudaErrorInvalidValue);
    return graph_add(out, graph, after, after_count, &item);
}

cudaError_t cudaGraphAddMemsetNode(cudaGraphNode_t *out, cudaGraph_t graph, const cudaGraphNode_t *after,
                                   size_t after_count, const struct cudaMemsetParams *set)
{
    return report_if_refused(add_set_node(out, graph, after, after_count, set), "memset", NULL);
}
