/* Waiting for a CUDA stream, or for a whole device. */
#include "device/backend/cuda/module.h"

/* In any mode but the relaxed one, a wait would break a capture of the program's on another stream, also a
 * wait that the program did not ask for, such as that of --find-waste. */
ferry_status cuda_wait(backend_stream *stream)
{
    ON_DEVICE(stream->device->ordinal);
    enum cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
    CUDA(cudaThreadExchangeStreamCaptureMode, &mode);
    cudaError_t error = cudaStreamSynchronize(stream->native);
    (void)cudaThreadExchangeStreamCaptureMode(&mode);
    return error == cudaSuccess ? FERRY_OK : cuda_failure(error, "cudaStreamSynchronize");
}

ferry_status cuda_wait_for_device(int ordinal)
{
    ON_DEVICE(ordinal);
    BETWEEN_CAPTURES(&cuda_devices[ordinal]);
    cudaError_t error = cudaDeviceSynchronize();
    return error == cudaSuccess ? FERRY_OK : cuda_failure(error, "cudaDeviceSynchronize");
}
