/* Accounting for copies and waits that CUDA carries out for the program. As at the transfer gate, the guards
 * are asked first, the call is a region, and it is recorded afterwards. Each function makes the program's
 * call, unless a guard refuses it, and returns a cudaError_t. */
#ifndef DEVICE_INTEROP_CUDA_ACCOUNT_H
#define DEVICE_INTEROP_CUDA_ACCOUNT_H

#include "device/backend/program.h"

/** A call of the program's on a GPU. */
typedef struct {
    const ferry_cuda_call_ *call;
    ferry_cuda_runtime_ *runtime; /* that makes it */
    const program_ops *gpu;
} gpu_call;

int account_wait(const gpu_call *made);
int account_copy(const gpu_call *made);

/** For a call that neither copies nor waits, although CUPTI might take it for one that does. */
int account_nothing(const gpu_call *made);

/** Report a blind spot if the copies of the graph that this call captures or launches will not be counted. */
void account_graph(const ferry_cuda_call_ *call);

#endif
