/* Accounting for copies and waits that CUDA carries out for the program. As at the transfer gate, the guards
 * are asked first, the call is a region, and it is recorded afterwards. Each function makes the program's
 * call, unless a guard refuses it, and returns a cudaError_t. */
#ifndef DEVICE_INTEROP_CUDA_ACCOUNT_H
#define DEVICE_INTEROP_CUDA_ACCOUNT_H

#include "device/backend/program.h"
#include "profile/ledger/entry.h"

/** A call of the program's on a GPU. */
typedef struct {
    const ferry_cuda_call_ *call;
    ferry_cuda_runtime_ *runtime; /* that makes it */
    const program_ops *gpu;
} gpu_call;

/** A copy's entry, less its region and its time. Its kind is 0 if the copy moves nothing. */
ledger_entry entry_of_copy(const ferry_site *site, const program_copy *copy, bool is_async);

int account_wait(const gpu_call *made);
int account_copy(const gpu_call *made, const program_copy *copy);

/** A graph's launch, which queues these copies. One that a guard refuses stops the whole launch. */
int account_launch(const gpu_call *made, const ledger_entry *copies, size_t count);

#endif
