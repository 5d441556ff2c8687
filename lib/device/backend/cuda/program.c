/* Answering questions about a program's own pointers and streams. They go to the driver, not to the
 * module's CUDA runtime, which would open a context for some, and which shuts down before the program's last
 * destructors run. */
#include "device/backend/cuda/driver.h"

memory_kind cuda_locate(const void *pointer)
{
    unsigned type = 0, is_managed = 0;
    CUpointer_attribute wanted[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED};
    void *answers[] = {&type, &is_managed};
    if (driver.PointerGetAttributes(COUNT_OF(wanted), wanted, answers, (CUdeviceptr)pointer) !=
            CUDA_SUCCESS ||
        type == 0)
        return MEMORY_PAGEABLE;
    if (is_managed)
        return MEMORY_MANAGED;
    return type == CU_MEMORYTYPE_HOST ? MEMORY_PINNED : MEMORY_DEVICE;
}

static bool is_from_pool(const void *pointer)
{
    CUmemoryPool pool = NULL;
    CUpointer_attribute wanted = CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE;
    return driver.PointerGetAttributes(1, &wanted, (void *[]){&pool}, (CUdeviceptr)pointer) == CUDA_SUCCESS &&
           pool;
}

static cudaStream_t stream_of(const ferry_cuda_call_ *call)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr): CUDA's constant
    return !call->stream && call->per_thread ? cudaStreamPerThread : call->stream;
}

/* The module is compiled for the legacy default stream. A blocking call has no stream to replace, so for a
 * per-thread program it becomes its asynchronous form and a wait. */
static int own_runtime(const ferry_cuda_call_ *call)
{
    if (!call->per_thread || call->function == FERRY_CUDA_STREAM_DESTROY_)
        return ferry_cudart_call_(call);
    ferry_cuda_call_ async_call = *call;
    async_call.stream = stream_of(call);
    if (call->function == FERRY_CUDA_MEMCPY_)
        async_call.function = FERRY_CUDA_MEMCPY_ASYNC_;
    if (call->function == FERRY_CUDA_MEMSET_)
        async_call.function = FERRY_CUDA_MEMSET_ASYNC_;
    int error = ferry_cudart_call_(&async_call);
    if (error != cudaSuccess || async_call.function == call->function)
        return error;
    async_call.function = FERRY_CUDA_STREAM_SYNCHRONIZE_;
    return ferry_cudart_call_(&async_call);
}

/* The legacy default stream cannot capture. */
static bool is_captured(const ferry_cuda_call_ *call)
{
    CUstreamCaptureStatus status;
    return stream_of(call) && driver.StreamIsCapturing(stream_of(call), &status) == CUDA_SUCCESS &&
           status != CU_STREAM_CAPTURE_STATUS_NONE;
}

const program_ops cuda_program_ops = {
    .runtime = own_runtime, .is_from_pool = is_from_pool, .is_captured = is_captured};
