/* Accounting for copies and waits that CUDA carries out for the program. As at the transfer gate, the guards
 * are asked first, the call is a region, and it is recorded afterwards. */
#ifndef DEVICE_INTEROP_CUDA_ACCOUNT_H
#define DEVICE_INTEROP_CUDA_ACCOUNT_H

#include "device/backend/backend.h"

/** Make the call on a GPU, unless a guard refuses it: in `runtime`, or with NULL in the backend's own.
 * Returns a cudaError_t. */
int cuda_account(const ferry_cuda_call_ *call, ferry_cuda_runtime_ *runtime, const backend_ops *gpu);

#endif
