/* Choosing how a GPU's blocks cover the items of a FERRY_KERNEL. */
#ifndef DEVICE_BACKEND_CUDA_USER_PLAN_H
#define DEVICE_BACKEND_CUDA_USER_PLAN_H

#include "common/user_parameters.h"
#include "cuda/user_plan.h"
#include "device/backend/cuda/driver.h"

/** Fill in the plan, and give the number of blocks. `arguments` is a copy of the call's, in which the
 * deposits are told their places in shared memory. */
cudaError_t plan_user_kernel(user_plan *plan, int64_t *blocks, char *arguments, const cuda_queue *queue,
                             const kernel_call *call);

#endif
