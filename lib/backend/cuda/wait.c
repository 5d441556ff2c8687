/* Waiting for a CUDA stream, or for a whole device. */
#include "backend/cuda/module.h"

ferry_status cuda_wait(backend_stream *stream)
{
    ON_DEVICE(stream->device->ordinal);
    CUDA(cudaStreamSynchronize, stream->native);
    return FERRY_OK;
}

ferry_status cuda_wait_for_device(int ordinal)
{
    ON_DEVICE(ordinal);
    BETWEEN_CAPTURES(&cuda_devices[ordinal]);
    cudaError_t error = cudaDeviceSynchronize();
    return error == cudaSuccess ? FERRY_OK : cuda_failure(error, "cudaDeviceSynchronize");
}
