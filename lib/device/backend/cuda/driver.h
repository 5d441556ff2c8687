/* The functions of the CUDA driver API that the module uses. They are found at run time, so that the module
 * loads on a machine without a driver. The program and the module each have a copy of the CUDA runtime, and
 * the driver is what they share. */
#ifndef DEVICE_BACKEND_CUDA_DRIVER_H
#define DEVICE_BACKEND_CUDA_DRIVER_H

#include "device/backend/cuda/module.h"

#include <cuda.h>

/* LaunchKernelEx is NULL before CUDA 11.8. */
// clang-format off
#define DRIVER_FUNCTIONS(X) \
    X(DeviceGet) X(DeviceGetAttribute) X(DevicePrimaryCtxRetain) X(CtxGetCurrent) \
    X(CtxPushCurrent_v2) X(CtxPopCurrent_v2) \
    X(PointerGetAttribute) X(PointerGetAttributes) X(StreamIsCapturing) X(ModuleLoadData) X(ModuleGetFunction) \
    X(FuncGetAttribute) X(FuncSetAttribute) X(OccupancyMaxActiveBlocksPerMultiprocessor) X(LaunchKernel) \
    X(LaunchKernelEx)
// clang-format on

/** Filled in when the devices are counted. */
#define DRIVER_MEMBER(name) __typeof__(cu##name) *name;
typedef struct {
    DRIVER_FUNCTIONS(DRIVER_MEMBER)
    CUresult (*FuncGetParamInfo)(CUfunction, size_t, size_t *, size_t *); /* from CUDA 12.4 on; else NULL */
} driver_api;

extern driver_api driver;

/* The driver API and the runtime API number their errors alike. */
#define DRIVER(call, ...) CUDA((cudaError_t)driver.call, __VA_ARGS__)

#endif
