/* CUDA's error codes as Ferry's statuses and error text. */
#include "device/backend/cuda/module.h"

const module_services *services;

ferry_status cuda_failure(cudaError_t error, const char *call)
{
    (void)cudaGetLastError(); /* so that it is not reported again; a sticky error stays */
    if (error == cudaErrorMemoryAllocation)
        return FAIL(FERRY_ERR_MEMORY, "CUDA is out of memory");
    return FAIL(FERRY_ERR_DEVICE, "%s: %s (%s)", call, cudaGetErrorString(error), cudaGetErrorName(error));
}
