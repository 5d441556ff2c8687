/* The functions of the CUDA driver API that the module uses. They are found at run time, so that the module
 * loads on a machine without a driver. The program and the module each have a copy of the CUDA runtime, and
 * the driver is what they share. */
#ifndef DEVICE_BACKEND_CUDA_DRIVER_H
#define DEVICE_BACKEND_CUDA_DRIVER_H

#include "device/backend/cuda/module.h"

#include <cuda.h>

/** Filled in before any device starts. */
typedef struct {
    __typeof__(cuDeviceGet) *DeviceGet;
    __typeof__(cuDeviceGetAttribute) *DeviceGetAttribute;
    __typeof__(cuDevicePrimaryCtxRetain) *DevicePrimaryCtxRetain;
    __typeof__(cuCtxGetCurrent) *CtxGetCurrent;
    __typeof__(cuCtxPushCurrent_v2) *CtxPushCurrent_v2;
    __typeof__(cuCtxPopCurrent_v2) *CtxPopCurrent_v2;
    __typeof__(cuPointerGetAttribute) *PointerGetAttribute;
    __typeof__(cuModuleLoadData) *ModuleLoadData;
    __typeof__(cuModuleGetFunction) *ModuleGetFunction;
    __typeof__(cuFuncGetAttribute) *FuncGetAttribute;
    __typeof__(cuFuncSetAttribute) *FuncSetAttribute;
    __typeof__(cuOccupancyMaxActiveBlocksPerMultiprocessor) *OccupancyMaxActiveBlocksPerMultiprocessor;
    __typeof__(cuLaunchKernel) *LaunchKernel;
    __typeof__(cuLaunchKernelEx) *LaunchKernelEx;                         /* from CUDA 11.8 on; else NULL */
    CUresult (*FuncGetParamInfo)(CUfunction, size_t, size_t *, size_t *); /* from CUDA 12.4 on; else NULL */
} driver_api;

extern driver_api driver;

/* The driver API and the runtime API number their errors alike. */
#define DRIVER(call, ...) CUDA((cudaError_t)driver.call, __VA_ARGS__)

#endif
